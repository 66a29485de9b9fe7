// The libFuzzer target of every parser: FGKIT_FUZZ_FORMAT chooses one. See run.sh.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const format = std::getenv("FGKIT_FUZZ_FORMAT");
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  fg::Exercise(format != nullptr ? format : "", bytes, fg::PlanFor(bytes));
  return 0;
}
