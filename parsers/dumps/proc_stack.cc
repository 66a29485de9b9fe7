#include "parsers/dumps/proc_stack.h"

#include <fmt/format.h>

#include <optional>
#include <string>

#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"
#include "parsers/dumps/backtraces.h"

namespace fg {
namespace {

/// The thread of "/proc/7/stack" or "/proc/7/task/9/stack", which `grep` and `tail` print.
Thread ThreadOfPath(std::string_view path) {
  Thread thread;
  if (!ConsumePrefix(path, "/proc/")) return thread;
  thread.tid = thread.pid = ParseInteger(TakeUntil(path, '/'));
  if (ConsumePrefix(path, "task/")) thread.tid = ParseInteger(TakeUntil(path, '/'));
  return thread;
}

std::string_view TakePath(std::string_view& text) {
  return text.starts_with("/proc/") ? TakeUntil(text, ':') : std::string_view();
}

/// Reads "[<0>] nfs_wait+0x1b/0x50 [nfs]". Old kernels end a stack with a bare address.
std::optional<Place> ParseKernelFrame(std::string_view text) {
  std::string_view address = TakeWord(text);
  if (!ConsumePrefix(address, "[<") || !ConsumeSuffix(address, ">]") || !ParseHex(address)) {
    return std::nullopt;
  }
  const std::string_view symbol = TakeWord(text);
  if (!Contains(symbol, "0x")) return std::nullopt;
  text = Trim(text);
  return Place{.name = SymbolOf(symbol), .module = text.empty() ? "[kernel.kallsyms]" : text};
}

/// What a frame says about where its stack ends.
enum class Role : std::uint8_t {
  kInner,
  kEntry,       ///< Outermost, unless another entry follows.
  kTrap,        ///< Outermost, unless the kernel itself was interrupted.
  kUserAccess,  ///< Code of the kernel's in which page faults happen.
  kEndMark,
};

struct KernelFrame {
  FrameId id{};
  Role role = Role::kInner;
};

Role RoleOf(std::string_view symbol) {
  if (IsKernelEntry(symbol)) return Role::kEntry;
  if (symbol.starts_with("asm_") || symbol == "page_fault") return Role::kTrap;
  for (const std::string_view part : {"copy", "_user", "rep_movs", "rep_stos", "fault_in_"}) {
    if (Contains(symbol, part)) return Role::kUserAccess;
  }
  return Role::kInner;
}

bool StartsNewStack(KernelFrame previous, KernelFrame next) {
  if (previous.role == Role::kEntry) return next.role != Role::kEntry || next.id == previous.id;
  return previous.role == Role::kTrap && next.role != Role::kUserAccess;
}

bool IsKernelFrameLine(std::string_view line) {
  TakePath(line);
  return ParseKernelFrame(line).has_value();
}

}  // namespace

Confidence SniffProcStack(std::string_view head) {
  return HasLine(head, "<", IsKernelFrameLine) ? Confidence::kLikely : Confidence::kNo;
}

void ParseProcStack(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  LineReader lines(input);
  Backtraces backtraces(out);
  TextCache<std::optional<KernelFrame>> frames;
  std::string current_path;
  KernelFrame previous;
  for (std::string_view line; lines.Next(line);) {
    line = Trim(line);
    if (const std::string_view path = TakePath(line); path != current_path) {
      current_path = path;
      backtraces.SetThread(ThreadOfPath(path));
    }
    if (!line.starts_with("[<")) {
      backtraces.End();
      if (ConsumePrefix(line, "==> ")) backtraces.SetThread(ThreadOfPath(line));
      continue;
    }
    const auto frame = frames.Get(line, [&]() -> std::optional<KernelFrame> {
      const std::optional<Place> place = ParseKernelFrame(line);
      if (!place) return std::nullopt;
      if (line.ends_with("0xffffffffffffffff") || line.ends_with(" 0xffffffff")) {
        return KernelFrame{.role = Role::kEndMark};
      }
      return KernelFrame{AddPlace(*place, options.detail, out), RoleOf(place->name)};
    });
    if (!frame) {
      out.Skip(lines.ErrorHere(fmt::format(
          "expected a frame, as in `[<0>] vfs_read+0xcf/0x320`, not {}", Excerpt(line))));
      continue;
    }
    if (frame->role == Role::kEndMark || StartsNewStack(previous, *frame)) backtraces.End();
    if (frame->role != Role::kEndMark) backtraces.Push(frame->id);
    previous = *frame;
  }
  backtraces.End();
}

}  // namespace fg
