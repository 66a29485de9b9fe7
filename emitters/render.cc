#include "fgkit/render.h"

#include <functional>
#include <utility>

#include "analysis/tiers.h"
#include "base/atomic_file.h"
#include "base/atomic_folder.h"
#include "emitters/thresholds.h"
#include "model/names/word_lists.h"

namespace fg {
namespace {

const Emitter& EmitterOf(const RenderOptions& options) {
  if (!options.type.empty()) return FindEmitter(options.type, options.emitters);
  const Emitter* named = EmitterForFile(options.emit.extension, options.emitters);
  return named != nullptr ? *named : FindEmitter("dot", options.emitters);
}

void RenderProfile(Profile profile, const RenderOptions& options, Output& out) {
  const Emitter& emitter = EmitterOf(options);
  Transforms transforms = options.transforms;
  transforms.idle |= emitter.name == "native";  // Whoever reads an .fgs file chooses.
  const View view = MakeView(std::move(profile), transforms);
  for (const Diagnostic& diagnostic : DiagnosticsOf(view)) options.emit.note(diagnostic.message);
  Render(view, emitter, options.emit, out);
}

}  // namespace

Detail DetailFor(const RenderOptions& options) {
  Detail detail = DetailFor(options.transforms);
  if (const auto needs = EmitterOf(options).detail) detail |= needs(options.emit);
  return detail;
}

std::string Render(Profile profile, const RenderOptions& options) {
  Output out;
  RenderProfile(std::move(profile), options, out);
  return out.Take();
}

void RenderFile(Profile profile, const std::string& path, RenderOptions options) {
  const Emitter* named = EmitterForFile(path, options.emitters);
  if (options.type.empty() && named != nullptr) options.type = named->name;
  if (options.emit.extension.empty()) options.emit.extension = ExtensionOf(path);
  if (EmitterOf(options).writes_folder) {
    AtomicFolder folder(path);
    options.emit.add_file = std::bind_front(&AtomicFolder::AddFile, &folder);
    Render(std::move(profile), options);
    return folder.Commit();
  }
  AtomicFile file(path);
  Output out([&](std::string_view bytes) { file.Write(bytes); });
  RenderProfile(std::move(profile), options, out);
  out.Flush();
  file.Commit();
}

void Render(View view, const Emitter& emitter, const EmitOptions& options, Output& out) {
  // A flame graph joins the frames that look alike by itself, and programs get them as recorded.
  const bool draws_graph = IsAny(emitter.name, {"dot", "graph", "top"});
  if (draws_graph || IsAny(emitter.name, {"html", "tree", "list"}))
    view = WithTiersJoined(std::move(view), draws_graph);
  emitter.emit(WithUsualThresholds(std::move(view), emitter.thresholds), options, out);
}

}  // namespace fg
