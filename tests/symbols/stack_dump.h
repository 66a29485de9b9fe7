#pragma once

// Builds and runs programs/dump_stack.c, whose stack is known, and reads what it wrote.

#include <fmt/format.h>

#include <array>
#include <stdexcept>
#include <string>

#include "base/descriptor.h"
#include "symbols/fields.h"
#include "symbols/unwind/unwinder.h"
#include "tests/support.h"

namespace fg {

struct Toolchain {
  std::string compiler;
  std::string runner;
  Arch arch = kHostArch;

  bool Installed(const TempDir& dir) const {
    const std::string needed = compiler + " " + runner.substr(0, runner.find(' '));
    return dir.Shell("type " + needed).status == 0;
  }
};

inline const Toolchain kHostGcc = {"gcc", ""};
inline const Toolchain kHostClang = {"clang", ""};
inline const Toolchain kArmGcc = {
    "aarch64-linux-gnu-gcc", "qemu-aarch64 -cpu max -L /usr/aarch64-linux-gnu", Arch::kAarch64};

/// Returns the script's output; throws if it fails.
inline std::string MustRun(const TempDir& dir, const std::string& script) {
  const ProcessResult result = dir.Shell("set -e; " + script);
  if (result.status != 0) throw std::runtime_error(script + ": " + result.err);
  return result.out;
}

/// Copies the source to dump_stack.c in `dir`, and returns the path of the program.
inline std::string BuildDumper(const TempDir& dir, const Toolchain& tools,
                               const std::string& flags) {
  dir.Write("dump_stack.c", ReadFile(SourcePath("tests/symbols/programs/dump_stack.c")));
  MustRun(dir,
          fmt::format("{} -w -O2 -Wl,--build-id {} dump_stack.c -o app", tools.compiler, flags));
  return dir.Path("app");
}

struct StackDump {
  /// Runs the program that BuildDumper made, after `prefix`.
  StackDump(const TempDir& dir, const Toolchain& tools, const std::string& prefix = "") {
    const std::string bytes = MustRun(dir, fmt::format("{} {} ./app", prefix, tools.runner));
    FieldReader fields(AsBytes(bytes));
    words = fields.Read<decltype(words)>();
    registers = RegistersFromSignal(tools.arch, words);
    trampoline = fields.Word();
    trampoline_code = fields.Word();
    const std::uint64_t size = fields.Word();
    stack = bytes.substr(bytes.size() - fields.rest().size(), size);
    fields.Take(size);
    maps = CString(fields.rest());
  }

  /// qemu keeps its signal trampoline on a page that is in no file.
  StackMemory Memory() const {
    return {registers.sp(), AsBytes(stack), [this](std::uint64_t address) {
              return address == trampoline ? std::optional(trampoline_code) : std::nullopt;
            }};
  }

  std::array<std::uint64_t, 33> words{};
  Registers registers;
  std::uint64_t trampoline = 0;
  std::uint64_t trampoline_code = 0;
  std::string stack;
  std::string maps;
};

}  // namespace fg
