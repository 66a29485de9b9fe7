#pragma once

#include <string_view>

namespace fg {

class ObjectFile;

/// Whether the debug information shows that GCC or Clang compiled `source` with -O0. For a header
/// or an empty path, whether it shows that of most of the first few units.
bool IsUnoptimised(const ObjectFile& object, std::string_view source);

/// Whether it was built with a sanitizer that watches memory accesses.
bool IsSanitized(const ObjectFile& object);

}  // namespace fg
