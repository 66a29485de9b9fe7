#include <algorithm>
#include <vector>

#include "analysis/diff/comparison.h"
#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/text.h"
#include "fgkit/diff.h"

namespace fg {
namespace {

const Emitter& DiffEmitterOf(const RenderOptions& options) {
  if (!options.type.empty()) return FindDiffEmitter(options.type, options.emitters);
  const Emitter* named = DiffEmitterForFile(options.emit.extension, options.emitters);
  return named != nullptr ? *named : FindDiffEmitter("dot", options.emitters);
}

}  // namespace

const Emitter& FindDiffEmitter(std::string_view name, EmitterTable table) {
  std::vector<std::string_view> names;
  for (const Emitter& emitter : table) {
    if (emitter.diff.emit == nullptr) continue;
    if (emitter.name == name) return emitter;
    names.push_back(emitter.name);
  }
  throw UnknownChoice("output type for a diff", name, names);
}

const Emitter* DiffEmitterForFile(std::string_view path, EmitterTable table) {
  const std::string extension = ExtensionOf(path);
  for (const Emitter& emitter : table) {
    if (std::ranges::count(SplitWords(emitter.diff.extensions), extension) > 0) return &emitter;
  }
  const Emitter* single = EmitterForFile(path, table);
  return single == nullptr ? nullptr : &FindDiffEmitter(single->name, table);
}

void Render(const Diff& diff, const Emitter& emitter, const RenderOptions& options, Output& out) {
  const Transforms& compared = diff.comparison().options.transforms;
  const Transforms& given = options.transforms;
  const Thresholds usual{compared.node_threshold.value_or(emitter.thresholds.node),
                         compared.edge_threshold.value_or(emitter.thresholds.edge)};
  emitter.diff.emit({.diff = diff,
                     .thresholds = {.node = given.node_threshold.value_or(usual.node),
                                    .edge = given.edge_threshold.value_or(usual.edge)},
                     .node_count = given.node_count ? given.node_count : compared.node_count},
                    options.emit, out);
}

std::string Render(const Diff& diff, const RenderOptions& options) {
  Output out;
  Render(diff, DiffEmitterOf(options), options, out);
  return out.Take();
}

void RenderFile(const Diff& diff, const std::string& path, RenderOptions options) {
  if (options.emit.extension.empty()) options.emit.extension = ExtensionOf(path);
  const Emitter& emitter = DiffEmitterOf(options);
  AtomicFile file(path);
  Output out([&](std::string_view bytes) { file.Write(bytes); });
  Render(diff, emitter, options, out);
  out.Flush();
  file.Commit();
}

}  // namespace fg
