#include "cli/writing.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/unused_flags.h"
#include "model/activity.h"

namespace fg {
namespace {

/// Readers and listings open the binaries that a profile names, so those are inputs too.
void RefuseOverwritingBinaries(const Destination& destination, const Profile& profile) {
  for (const Module& module : profile.modules) {
    if (Basename(module.path) == Basename(destination.path)) {
      RefuseOverwritingInput(destination, {module.path});
    }
  }
}

bool HasIdleLabels(const Profile& profile) {
  return std::ranges::any_of(profile.threads, [](const Thread& thread) {
    return std::ranges::any_of(thread.labels,
                               [](const auto& label) { return label.first == kIdleLabel; });
  });
}

}  // namespace

const Emitter& ChooseEmitter(const WriteRequest& request, const Destination& destination,
                             const Emitter* named) {
  if (!request.type.empty()) {
    const Emitter& emitter = FindEmitter(request.type, request.emitters);
    if (emitter.name == "dot" && named != nullptr && named != &emitter) {
      PrintNote(fmt::format("{}: dot's text is written, whatever the name; -t graph draws it",
                            destination.type_hint));
    }
    return emitter;
  }
  if (named != nullptr) return *named;
  const TopOptions& top = request.emit.top;
  const bool is_table = destination.is_terminal || top.peek || top.format || top.rows || top.sorted;
  const Emitter& emitter = FindEmitter(is_table ? "top" : "dot", request.emitters);
  if (destination.path != "-") {
    PrintNote(
        fmt::format("{}: the name does not tell the type, so {} is written; -t chooses another",
                    destination.path, emitter.name));
  } else if (!is_table && isatty(STDERR_FILENO) != 0) {
    PrintNote(
        "writing the call graph for Graphviz; -t top gives a table, and -t dot hides this note");
  }
  return emitter;
}

WritePlan::WritePlan(WriteRequest request, const Arguments& inputs)
    : request_(std::move(request)), destinations_(FindDestinations(request_.outputs, inputs)) {
  for (const Destination& destination : destinations_) {
    const Emitter* named = EmitterForFile(destination.type_hint, request_.emitters);
    emitters_.push_back(&ChooseEmitter(request_, destination, named));
  }
}

Detail WritePlan::detail() const {
  Detail detail = DetailFor(request_.transforms);
  for (const Emitter* emitter : emitters_) {
    if (emitter->detail != nullptr) detail |= emitter->detail(request_.emit);
  }
  return detail;
}

void WritePlan::NoteUnusedFlags(const Flags& flags) const { fg::NoteUnusedFlags(flags, emitters_); }

void WritePlan::Write(Profile profile) const {
  for (const Destination& destination : destinations_) {
    RefuseOverwritingBinaries(destination, profile);
  }
  ShowProgress("analysing");
  // An .fgs file holds idle time too, and whoever reads it chooses.
  const auto is_native = [](const Emitter* emitter) { return emitter->name == "native"; };
  Transforms with_idle = request_.transforms;
  with_idle.idle = true;
  const bool is_all_native = std::ranges::all_of(emitters_, is_native);
  std::optional<View> stored;
  if (!is_all_native && std::ranges::any_of(emitters_, is_native) && HasIdleLabels(profile)) {
    stored = MakeView(profile, with_idle);
  }
  const View view = MakeView(std::move(profile), is_all_native ? with_idle : request_.transforms);
  for (const Diagnostic& diagnostic : DiagnosticsOf(view)) PrintNote(diagnostic.message);
  WriteDestinations(destinations_, [&](std::size_t index, Output& out) {
    Render(stored && is_native(emitters_[index]) ? *stored : view, *emitters_[index],
           OptionsFor(destinations_[index], request_.emit), out);
  });
}

}  // namespace fg
