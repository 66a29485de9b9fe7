#include "emitters/listing/objdump.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/errors.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace fg {
namespace {

constexpr std::array<std::string_view, 4> kPrograms = {"objdump", "aarch64-linux-gnu-objdump",
                                                       "x86_64-linux-gnu-objdump", "llvm-objdump"};

// An instruction is on a line such as "  4011a6:\tmov    %rdi,%rax".
std::vector<Instruction> ParseInstructions(std::string_view listing) {
  std::vector<Instruction> instructions;
  while (!listing.empty()) {
    std::string_view line = TakeLine(listing);
    const std::optional<std::uint64_t> address = ParseHex(TrimLeft(TakeUntil(line, ':')));
    if (!address || !Contains(line, "\t")) continue;
    std::string text(Trim(line));
    std::ranges::replace(text, '\t', ' ');
    instructions.push_back({*address, std::move(text)});
  }
  return instructions;
}

std::vector<std::string> Command(std::string_view program, const CodeSite& site,
                                 bool intel_syntax) {
  // objdump would otherwise ask a debuginfod server for debug files.
  std::vector<std::string> command = {"env",
                                      "DEBUGINFOD_URLS=",
                                      "LC_ALL=C",
                                      std::string(program),
                                      "--disassemble",
                                      "--disassemble-zeroes",
                                      "--demangle",
                                      "--no-show-raw-insn",
                                      fmt::format("--start-address={:#x}", site.start),
                                      fmt::format("--stop-address={:#x}", site.end)};
  if (intel_syntax) command.insert(command.end(), {"-M", "intel"});
  // A relative path could be taken for a flag, or for a file of flags.
  command.push_back(std::filesystem::absolute(site.binary).string());
  return command;
}

}  // namespace

std::vector<Instruction> Disassemble(const CodeSite& site, bool intel_syntax) {
  constexpr int kNotInstalled = 127;
  std::string complaint;
  for (const std::string_view program : kPrograms) {
    const std::optional<ProcessResult> result = RunProcess(Command(program, site, intel_syntax));
    if (!result || result->status == kNotInstalled) continue;
    std::vector<Instruction> instructions = ParseInstructions(result->out);
    if (result->status == 0 && !instructions.empty()) return instructions;
    std::string_view said = Trim(result->err);
    if (complaint.empty()) complaint = said.empty() ? "it found no code" : TakeLine(said);
  }
  if (complaint.empty()) throw Error("--disasm needs objdump; install the package binutils");
  throw Error(
      fmt::format("objdump cannot disassemble {} ({}); a binary from another processor "
                  "needs binutils for that one, or llvm-objdump",
                  site.binary, complaint));
}

}  // namespace fg
