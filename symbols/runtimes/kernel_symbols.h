#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "symbols/code_module.h"
#include "symbols/elf/file_image.h"
#include "symbols/runtimes/kallsyms.h"

namespace fg {

/// The module name that perf gives to the kernel proper.
inline constexpr std::string_view kKernelModule = "[kernel.kallsyms]";

/// The build id of the running kernel; empty if it does not tell.
std::string RunningKernelBuildId();

/// Finds a kallsyms that fits a recording, reading each file once. Thread-safe.
class KernelSymbols {
 public:
  struct Table {
    const Kallsyms* symbols = nullptr;
    std::uint64_t bias = 0;  ///< Add it to a recorded address.
  };

  /// Throws ObjectError if none fits.
  Table Find(const ModuleIdentity& module, const SymbolPaths& paths, const RecordingOrigin& origin);

 private:
  struct File {
    explicit File(const std::string& path) : symbols(Read(path)) {}
    std::string_view Read(const std::string& path);

    std::optional<FileImage> image;
    std::string text;  // For a file of /proc, which has no size.
    Kallsyms symbols;
  };

  std::mutex mutex_;
  std::map<std::string, File> files_;
};

}  // namespace fg
