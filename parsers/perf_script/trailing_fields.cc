#include "parsers/perf_script/trailing_fields.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fg::perf_script {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

bool IsPageSize(std::string_view word) {
  return word == "N/A" || (IsDigits(word.substr(0, word.size() - 1)) &&
                           Contains("BKMG", word.substr(word.size() - 1)));
}

/// V8's names end in a path too, but with a line number.
bool IsCgroup(std::string_view word) {
  return word.starts_with('/') && !word.ends_with(')') &&
         !IsDigits(word.substr(word.rfind(':') + 1));
}

/// As in `AX:0x1c`.
bool IsRegister(std::string_view word) {
  const std::string_view name = TakeUntil(word, ':');
  return !name.empty() && name.size() <= 5 && word.starts_with("0x") && ParseHex(word);
}

/// Where the `/P/-/-/` of the first branch is: predicted, in a transaction, aborted.
std::size_t FindBranchFlags(std::string_view text) {
  std::size_t first = kAbsent;
  for (const std::string_view flags : {"/-/-/", "/X/-/", "/X/A/", "/-/A/"}) {
    first = std::min(first, text.find(flags));
  }
  return first;
}

std::string_view WithoutBranches(std::string_view text) {
  const std::size_t flags = FindBranchFlags(text);
  if (flags == kAbsent) return text;
  text = text.substr(0, flags);
  TakeLastWord(text);
  // The names in a branch may hold spaces. Only the sample's own module has one in front.
  for (const std::string_view opening : {" (/", " (["}) {
    const std::size_t end = text.find(") ", text.rfind(opening));
    if (end != kAbsent) return text.substr(0, end + 1);
  }
  return text;
}

/// The lines of -F brstackinsn: instructions, the labels between them, and its complaints.
bool IsDisassembly(std::string_view line) {
  constexpr std::size_t kTabAndAddress = 17;
  constexpr std::array<std::string_view, 6> kComplaints = {
      "\tmismatch of LBR",  "\t... not reaching", "\tblock ",
      "\tbrstack does not", "\tcannot resolve",   "\tcannot fetch"};
  if (line.size() > kTabAndAddress && line[kTabAndAddress] == '\t') return true;
  if (line.size() > 1 && line[1] == ' ') return false;
  const bool is_label = line.ends_with(':') || Contains(line, ":\t");
  return line.starts_with("\t\t") || line.starts_with("\tmetric: ") ||
         (is_label && line != "\ttracing data:") ||
         std::ranges::any_of(kComplaints, [&](auto start) { return line.starts_with(start); });
}

}  // namespace

std::string_view WithoutTrailingFields(std::string_view line) {
  line = TrimRight(line);
  if (line.empty() || line.back() == ':') return line;
  const std::size_t indent = line.size() - TrimLeft(line).size();
  const auto cut_at = [&](std::string_view mark, std::size_t kept = 0) {
    const std::size_t at = line.find(mark, indent);
    if (at != kAbsent) line = TrimRight(line.substr(0, at + kept));
  };
  cut_at("\t\t");
  cut_at("\t IPC: ");
  cut_at(") => ", 1);
  if (line.ends_with(')') && !Contains(line, " ABI:")) return line;
  for (const std::string_view mark : {" ABI:", " ilen: ", " insn: "}) cut_at(mark);
  line = TrimRight(WithoutBranches(line));
  for (;;) {
    std::string_view rest = line;
    const std::string_view word = TakeLastWord(rest);
    rest = TrimRight(rest);
    if (rest.empty()) return line;
    // phys_addr has no space in front, so its field is one short of an address's.
    constexpr std::size_t kPhysicalWidth = 16;
    const bool is_physical = line.size() - rest.size() == kPhysicalWidth && ParseHex(word);
    const bool is_unknown_cgroup =
        word == "unknown" && (rest.ends_with(')') || !ParseHex(rest.substr(rest.rfind(' ') + 1)));
    if (!is_physical && !is_unknown_cgroup && !IsPageSize(word) && !IsCgroup(word) &&
        !IsRegister(word)) {
      return line;
    }
    line = rest;
  }
}

bool IsTrailingLine(std::string_view line) {
  if (line.starts_with('|')) return true;
  if (line.starts_with('\t')) return IsDisassembly(TrimRight(line));
  if (!line.starts_with(' ')) return false;
  if (!line.starts_with("  ") && FindBranchFlags(line) != kAbsent && !Contains(line, " (")) {
    return true;
  }
  std::string_view rest = WithoutTrailingFields(line);
  const std::string_view word = TakeWord(rest);
  if (word.empty()) return false;
  if (word.starts_with("ABI:") || word == "ilen:" || word == "insn:" || word == "IPC:") return true;
  const bool is_bpf_row = word.size() == 5 && word.ends_with(':') && ParseHex(word.substr(0, 4));
  if (is_bpf_row || rest.starts_with(" output: ") || rest.starts_with(" string: ")) {
    return is_bpf_row || word == "BPF";
  }
  return rest.empty() && (IsPageSize(word) || IsCgroup(word) || IsRegister(word) ||
                          word == "unknown" || ParseHex(word));
}

}  // namespace fg::perf_script
