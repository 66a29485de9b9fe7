#include "cli/diff/unused_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>

#include "base/text.h"
#include "cli/console.h"

namespace fg {
namespace {

/// Flags, and the only types of output that heed them. Both have spaces between them.
struct DiffFlagUse {
  std::string_view flags;
  std::string_view types;
};

constexpr auto kDiffFlagUses = std::to_array<DiffFlagUse>({
    {"--colors --hash --source", ""},
    {"--title --subtitle", "flame dot graph html top explain"},
    {"--embed", "flame dot graph"},
    {"--edge-thres", "dot graph html"},
    {"--wrap", "dot"},
    {"--theme", "flame dot graph html"},
    {"--reverse", "flame html folded"},
    {"--table", "top explain"},
    {"--rules", "top json explain explain-json"},
    {"--rows", "top html"},
    {"--sort --flat --cum", "top html json"},
    {"--strip --full-names", "flame dot graph html top folded"},
    {"--min-change --min-share --exact", "flame dot graph html top json explain explain-json"},
});

bool HasWord(std::string_view words, std::string_view word) {
  return std::ranges::count(SplitWords(words), word) > 0;
}

/// The flag's first long name.
std::string_view LongNameOf(const FlagSpec& flag) {
  for (const std::string_view name : Split(flag.names, ',')) {
    if (name.starts_with("--")) return name;
  }
  return flag.names;
}

/// Empty if the flag has an effect.
std::string WhyUnused(const FlagSpec& flag, const DiffRequest& request,
                      std::span<const Emitter* const> emitters) {
  const std::string_view name = LongNameOf(flag);
  const bool runs_commands = !request.commands.before.empty();
  if (HasWord("--budget --max-runs --record", name) && !runs_commands) return "without --run";
  if (HasWord("--before-binary --after-binary", name) && runs_commands) return "with --run";
  if (name == "--per" && request.diff.normalize) return "on shares, which --normalize compares";
  if (HasWord("--min-change --min-share --exact", name) && request.diff.fail_over) return {};

  const auto use = std::ranges::find_if(
      kDiffFlagUses, [&](const DiffFlagUse& row) { return HasWord(row.flags, name); });
  if (use == kDiffFlagUses.end() && flag.section != "Flame graphs") return {};
  const std::string_view types = use != kDiffFlagUses.end() ? use->types : "flame html";
  if (types.empty()) return "on a diff";
  const auto heeds = [&](const Emitter* emitter) { return HasWord(types, emitter->name); };
  if (std::ranges::any_of(emitters, heeds)) return {};
  return fmt::format("on this output; it is for -t {}", fmt::join(SplitWords(types), ", "));
}

}  // namespace

void NoteUnusedDiffFlags(const DiffRequest& request, std::span<const Emitter* const> emitters) {
  std::set<std::string_view> seen;
  for (const FlagSpec& flag : request.given) {
    const std::string why = WhyUnused(flag, request, emitters);
    if (!why.empty() && seen.insert(flag.names).second) {
      PrintNote(fmt::format("{} has no effect {}", LongNameOf(flag), why));
    }
  }
}

}  // namespace fg
