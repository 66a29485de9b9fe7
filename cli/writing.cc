#include "cli/writing.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <functional>
#include <optional>

#include "base/atomic_folder.h"
#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/unused_flags.h"
#include "emitters/tables/tables.h"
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

void RefuseUnfitFolder(const Destination& destination, const Emitter& emitter) {
  if (destination.path == "-")
    throw UsageError(fmt::format("-t {} writes a folder; name one with -o", emitter.name));
  const AtomicFolder trial(destination.path);
  if (emitter.emit == EmitTables) trial.CheckReplaceable({kTableFiles.begin(), kTableFiles.end()});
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

bool WritesFolders(const WriteRequest& request) {
  return !request.type.empty() && FindEmitter(request.type, request.emitters).writes_folder;
}

WritePlan::WritePlan(WriteRequest request, const Arguments& inputs)
    : request_(std::move(request)),
      destinations_(FindDestinations(request_.outputs, inputs, WritesFolders(request_))) {
  for (const Destination& destination : destinations_) {
    const Emitter* named = EmitterForFile(destination.type_hint, request_.emitters);
    emitters_.push_back(&ChooseEmitter(request_, destination, named));
    if (emitters_.back()->writes_folder) RefuseUnfitFolder(destination, *emitters_.back());
  }
  // Findings name the user's own code anyway, and libraries' frames are their evidence.
  const auto explains = [](const Emitter* emitter) { return emitter->name.starts_with("explain"); };
  if (std::ranges::all_of(emitters_, explains)) request_.transforms.my_code = false;
}

Detail WritePlan::detail() const {
  Detail detail = DetailFor(request_.transforms);
  for (const Emitter* emitter : emitters_) {
    if (emitter->detail != nullptr) detail |= emitter->detail(request_.emit);
  }
  return detail;
}

bool WritePlan::IgnoresThreadIds() const {
  const Transforms& t = request_.transforms;
  return std::ranges::all_of(emitters_, &Emitter::ignores_thread_ids) && !detail().timeline &&
         t.processes.empty() && t.threads.empty() && t.tag_focus.empty() && t.tag_ignore.empty() &&
         t.split <= ThreadSplit::kNone && t.grouping < Grouping::kThread;
}

void WritePlan::NoteUnusedFlags(const Flags& flags) const { fg::NoteUnusedFlags(flags, emitters_); }

View WritePlan::Write(Profile profile) const {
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
  View view = MakeView(std::move(profile), is_all_native ? with_idle : request_.transforms);
  for (const Diagnostic& diagnostic : DiagnosticsOf(view)) PrintNote(diagnostic.message);
  EmitOptions emit = request_.emit;
  // The commands that an output offers must get past the same files.
  if (std::ranges::count(view.profile->diagnostics, DiagnosticCode::kUnreadableInput,
                         &Diagnostic::code) > 0)
    emit.view_flags.emplace_back("--keep-going");

  std::signal(SIGXFSZ, SIG_IGN);  // A size limit is an error to report.
  std::deque<AtomicFolder> folders;
  std::vector<Destination> files;
  std::vector<const Emitter*> file_emitters;
  for (std::size_t i = 0; i < destinations_.size(); ++i) {
    if (!emitters_[i]->writes_folder) {
      files.push_back(destinations_[i]);
      file_emitters.push_back(emitters_[i]);
      continue;
    }
    EmitOptions options = OptionsFor(destinations_[i], emit);
    options.add_file =
        std::bind_front(&AtomicFolder::AddFile, &folders.emplace_back(destinations_[i].path));
    Output unused;
    Render(view, *emitters_[i], options, unused);
  }
  WriteDestinations(files, [&](std::size_t index, Output& out) {
    Render(stored && is_native(file_emitters[index]) ? *stored : view, *file_emitters[index],
           OptionsFor(files[index], emit), out);
  });
  for (AtomicFolder& folder : folders) folder.Commit();
  return view;
}

}  // namespace fg
