#include "cli/unused_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/console.h"

namespace fg {
namespace {

/// The output types that heed a flag; empty for all.
std::string_view TypesThatHeed(const FlagSpec& flag) {
  // By the flag's name, else by its section in the help.
  static constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {"--title", "flame dot graph html top tree info chrome list disasm explain"},
      {"--subtitle", "flame dot graph html top tree info chrome list disasm explain"},
      {"--embed", "flame dot graph"},
      {"--theme", "flame dot graph html"},
      {"--total", "flame dot graph html"},
      {"--list-functions", "dot graph"},
      {"--reverse", "flame html tree"},
      {"--source", "html"},
      {"--sort", "top"},
      {"--table", "top tree info explain"},
      {"--source-path", "list disasm html explain explain-json"},
      {"--rules", "html explain explain-json"},
      {"--peek", "top tree"},
      {"--callers", "top tree"},
      {"--callees", "top tree"},
      {"--intel-syntax", "disasm"},
      {"Flame graphs", "flame html"},
      {"Call graphs (dot, graph)", "dot graph html"},
      {"Folded stacks", "folded"},
      {"Tables", "top tree info"},
      {"Listings", "list disasm html"},
  };
  const std::string name = LastName(flag.names);
  for (const auto& [key, types] : kTypes) {
    if (key == name || key == flag.section) return types;
  }
  return {};
}

}  // namespace

void NoteUnusedFlags(const Flags& flags, std::span<const Emitter* const> emitters) {
  std::set<const FlagSpec*> seen;
  for (const FlagSpec* flag : flags.given()) {
    const std::string_view types = TypesThatHeed(*flag);
    const auto heeds = [&](const Emitter* emitter) {
      // Nothing is known of what an emitter from outside heeds.
      return std::ranges::count(SplitWords(types), emitter->name) > 0 ||
             std::ranges::count(BuiltInEmitters(), emitter->name, &Emitter::name) == 0;
    };
    if (types.empty() || std::ranges::any_of(emitters, heeds) || !seen.insert(flag).second)
      continue;
    PrintNote(fmt::format("{} has no effect on {} output, only on: {}", LastName(flag->names),
                          emitters.front()->name, types));
  }
}

}  // namespace fg
