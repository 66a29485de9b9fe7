#include <fmt/format.h>

#include <array>

#include "base/errors.h"
#include "base/text.h"
#include "emitters/callgrind/callgrind.h"
#include "emitters/chrome.h"
#include "emitters/diff/diff_emitters.h"
#include "emitters/dot/dot.h"
#include "emitters/explain/explain.h"
#include "emitters/explain/regression.h"
#include "emitters/flame/flame.h"
#include "emitters/folded.h"
#include "emitters/html/html.h"
#include "emitters/info.h"
#include "emitters/json.h"
#include "emitters/listing/listing.h"
#include "emitters/native/native.h"
#include "emitters/otlp/otlp.h"
#include "emitters/pprof.h"
#include "emitters/tables/tables.h"
#include "emitters/top.h"
#include "emitters/tree.h"
#include "emitters/viewers/firefox.h"
#include "emitters/viewers/speedscope.h"
#include "fgkit/emitter.h"

namespace fg {
namespace {

constexpr Emitter WithDiff(Emitter emitter, DiffOutput diff) {
  emitter.diff = diff;
  return emitter;
}

constexpr Emitter IgnoringThreadIds(Emitter emitter) {
  emitter.ignores_thread_ids = true;
  return emitter;
}

}  // namespace

EmitterTable BuiltInEmitters() {
  constexpr bool kStacks = true;
  static constexpr std::array kTable = {
      WithDiff(IgnoringThreadIds(kFlameEmitter),
               {EmitDiffFlame, "differential flame graph", "", kStacks}),
      WithDiff(IgnoringThreadIds(kDotEmitter), {EmitDiffDot, "call graph as Graphviz text"}),
      WithDiff(IgnoringThreadIds(kGraphEmitter),
               {EmitDiffGraph, "the same, laid out as SVG, PNG or PDF"}),
      WithDiff(kHtmlEmitter,
               {EmitDiffReport, "one-file report: before, after and the difference", "", kStacks}),
      WithDiff(kTopEmitter, {EmitDiffTable, "ranked table of changes"}),
      kTreeEmitter,
      kInfoEmitter,
      WithDiff(kExplainEmitter, {EmitDiffExplain, "what a regression is made of"}),
      WithDiff(kExplainJsonEmitter, {EmitDiffExplainJson, "the same, for scripts"}),
      kChromeEmitter,
      kSourceListingEmitter,
      kAssemblyListingEmitter,
      WithDiff(IgnoringThreadIds(kFoldedEmitter),
               {EmitDiffFolded, "stacks with two counts, before and after", "", kStacks}),
      WithDiff(kJsonEmitter,
               {EmitDiffJson, "every function's costs and verdict, for scripts", ".json"}),
      kPprofEmitter,
      kCallgrindEmitter,
      kFirefoxEmitter,
      kSpeedscopeEmitter,
      kOtlpEmitter,
      kTablesEmitter,
      kNativeEmitter,
  };
  return kTable;
}

const Emitter& FindEmitter(std::string_view name, EmitterTable table) {
  std::vector<std::string_view> names;
  for (const Emitter& emitter : table) {
    if (emitter.name == name) return emitter;
    names.push_back(emitter.name);
  }
  if (const Emitter* meant = EmitterForFile("." + std::string(name), table)) {
    throw UsageError(
        fmt::format("unknown output type {}; did you mean {}?", Excerpt(name), meant->name));
  }
  throw UnknownChoice("output type", name, names);
}

const Emitter* EmitterForFile(std::string_view path, EmitterTable table) {
  const std::string name = ToLower(path);
  for (const Emitter& emitter : table) {
    for (const std::string_view extension : SplitWords(emitter.extensions)) {
      if (name.ends_with(extension)) return &emitter;
    }
  }
  return nullptr;
}

std::string ExtensionOf(std::string_view path) {
  const std::string_view name = Basename(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : ToLower(name.substr(dot));
}

}  // namespace fg
