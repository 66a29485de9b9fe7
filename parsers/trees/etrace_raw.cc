#include "parsers/trees/etrace_raw.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/line_reader.h"
#include "parsers/common/code_frames.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "symbols/object_file.h"

namespace fg {
namespace {

struct TracedCall {
  std::size_t parent = 0;
  std::uint64_t address = 0;
  std::int64_t count = 0;
};

/// The tree of calls, callers first. Its first node stands for the outermost calls' caller.
std::vector<TracedCall> ReadTracedCalls(Input& input, ProfileBuilder& out) {
  std::vector<TracedCall> calls(1);
  absl::flat_hash_map<std::pair<std::size_t, std::uint64_t>, std::size_t> children;
  absl::flat_hash_map<std::uint64_t, std::size_t> times_open;
  std::vector<std::size_t> open;
  LineReader lines(input);
  for (std::string_view line; lines.Next(line);) {
    std::string_view rest = line;
    const std::string_view verb = TakeWord(rest);
    const std::optional<std::uint64_t> address = ParseHex(Trim(rest));
    if (verb == "enter" && address) {
      const std::size_t parent = open.empty() ? 0 : open.back();
      const auto [child, added] = children.try_emplace({parent, *address}, calls.size());
      if (added) calls.push_back({parent, *address});
      ++calls[child->second].count;
      ++times_open[*address];
      open.push_back(child->second);
      CheckStackDepth(open.size());
    } else if (verb == "exit" && address) {
      // After a longjmp, one exit ends several calls.
      for (bool done = times_open[*address] == 0; !done; open.pop_back()) {
        --times_open[calls[open.back()].address];
        done = calls[open.back()].address == *address;
      }
    } else if (verb == "EXIT") {  // Another run may have been appended.
      open.clear();
      times_open.clear();
    } else if (!verb.empty() && verb != "REFERENCE:" && calls.size() > 1) {
      out.Skip(lines.ErrorHere(fmt::format("{} is no entry or exit", Excerpt(line))));
    }
  }
  return calls;
}

/// How far the program had been moved in memory: by whole pages, so that the most of `addresses`
/// are the starts of its functions.
std::uint64_t FindLoadBias(const std::set<std::uint64_t>& addresses, const ObjectFile& program) {
  constexpr std::uint64_t kPage = 4096;
  const auto hits = [&](std::uint64_t bias) {
    return std::ranges::count_if(addresses, [&](std::uint64_t address) {
      const Symbol* const symbol = program.symbols().Find(address - bias);
      return symbol != nullptr && symbol->start == address - bias;
    });
  };
  std::uint64_t best = 0;
  std::ptrdiff_t most = hits(0);
  for (const Symbol& symbol : program.symbols().symbols()) {
    const std::uint64_t bias = *addresses.begin() - symbol.start;
    const std::ptrdiff_t count = bias % kPage == 0 ? hits(bias) : 0;
    if (count <= most) continue;
    most = count;
    best = bias;
  }
  if (2 * most < std::ssize(addresses)) {
    throw Error(
        fmt::format("{} has functions at only {} of the trace's {} addresses; --binary must "
                    "name the build that was traced, with its symbols",
                    program.path(), most, addresses.size()));
  }
  return best;
}

}  // namespace

bool IsRawEtrace(std::string_view head) {
  constexpr std::size_t kTop = 1024;
  return HasLine(head.substr(0, kTop), "enter", [](std::string_view line) {
    return TakeWord(line) == "enter" && Trim(line).starts_with("0x") && ParseHex(Trim(line));
  });
}

void ReadRawEtrace(Input& input, const ParseOptions& options, MetricId calls, ProfileBuilder& out) {
  const std::vector<TracedCall> tree = ReadTracedCalls(input, out);
  std::set<std::uint64_t> addresses;
  for (std::size_t i = 1; i < tree.size(); ++i) addresses.insert(tree[i].address);
  if (addresses.empty()) return;

  std::unique_ptr<ObjectFile> program;
  if (options.binary.empty()) {
    out.Report(DiagnosticCode::kMissingSymbols,
               "the trace holds only addresses; name the program that wrote it with --binary");
  } else {
    program = ObjectFile::Open(options.binary, SymbolPathsOf(options));
  }
  const std::uint64_t bias = program ? FindLoadBias(addresses, *program) : 0;
  absl::flat_hash_map<std::uint64_t, FrameId> frames;
  for (const std::uint64_t address : addresses) {
    const Symbol* const symbol = program ? program->symbols().Find(address - bias) : nullptr;
    frames[address] = symbol != nullptr
                          ? AddPlace({.name = symbol->name, .module = program->path()}, {}, out)
                          : AddLabel(fmt::format("{:#x}", address), out);
  }
  std::vector<StackId> stacks(tree.size(), kRootStack);
  for (std::size_t i = 1; i < tree.size(); ++i) {
    stacks[i] = out.AddStack(stacks[tree[i].parent], frames[tree[i].address]);
    out.AddSample({.stack = stacks[i], .metric = calls, .value = tree[i].count});
  }
}

}  // namespace fg
