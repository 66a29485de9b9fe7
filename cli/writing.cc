#include "cli/writing.h"

#include <fmt/format.h>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"

namespace fg {
namespace {

const Emitter& ChooseEmitter(const WriteRequest& request, const Destination& destination) {
  if (!request.type.empty()) return FindEmitter(request.type, request.emitters);
  if (const Emitter* named = EmitterForFile(destination.type_hint, request.emitters)) return *named;
  const TopOptions& top = request.emit.top;
  return FindEmitter(destination.is_terminal || top.peek || top.format ? "top" : "dot",
                     request.emitters);
}

/// Readers and listings open the binaries that a profile names, so those are inputs too.
void RefuseOverwritingBinaries(const Destination& destination, const Profile& profile) {
  for (const Module& module : profile.modules) {
    if (Basename(module.path) == Basename(destination.path)) {
      RefuseOverwritingInput(destination, {module.path});
    }
  }
}

}  // namespace

WritePlan::WritePlan(WriteRequest request, const Arguments& inputs)
    : request_(std::move(request)), destinations_(FindDestinations(request_.outputs, inputs)) {
  for (const Destination& destination : destinations_) {
    emitters_.push_back(&ChooseEmitter(request_, destination));
    const Emitter* named = EmitterForFile(destination.type_hint, request_.emitters);
    if (request_.type.empty() && destination.path != "-" && named == nullptr) {
      PrintNote(
          fmt::format("{}: the name does not tell the type, so {} is written; -t chooses another",
                      destination.path, emitters_.back()->name));
    } else if (emitters_.back()->name == "dot" && named != nullptr && named != emitters_.back()) {
      PrintNote(fmt::format("{}: dot's text is written, whatever the name; -t graph draws it",
                            destination.type_hint));
    }
  }
}

Detail WritePlan::detail() const {
  Detail detail = DetailFor(request_.transforms);
  for (const Emitter* emitter : emitters_) {
    if (emitter->detail != nullptr) detail |= emitter->detail(request_.emit);
  }
  return detail;
}

void WritePlan::Write(Profile profile) const {
  for (const Destination& destination : destinations_) {
    RefuseOverwritingBinaries(destination, profile);
  }
  const Transforms& transforms = request_.transforms;
  View view = MakeView(std::move(profile), transforms);
  for (const Diagnostic& diagnostic : DiagnosticsOf(view)) PrintNote(diagnostic.message);
  WriteDestinations(destinations_, [&](std::size_t index, Output& out) {
    const Emitter& emitter = *emitters_[index];
    view.thresholds.node = transforms.node_threshold.value_or(emitter.thresholds.node);
    view.thresholds.edge = transforms.edge_threshold.value_or(emitter.thresholds.edge);
    emitter.emit(view, OptionsFor(destinations_[index], request_.emit), out);
  });
}

}  // namespace fg
