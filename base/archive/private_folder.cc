#include "base/archive/private_folder.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "base/errors.h"

namespace fg {

PrivateFolder::PrivateFolder() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  path_ = fmt::format("{}/fgkit-XXXXXX", parent);
  if (mkdtemp(path_.data()) == nullptr) {
    ThrowSystemError(fmt::format("cannot make a temporary folder in {} (TMPDIR moves it)", parent));
  }
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace fg
