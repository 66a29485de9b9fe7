#include "cli/record/outputs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <utility>

#include "analysis/advice.h"
#include "base/atomic_file.h"
#include "base/errors.h"
#include "cli/console.h"
#include "cli/record/closing_findings.h"
#include "emitters/listing/listing.h"
#include "emitters/native/native.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr const char* kDefaultOutput = "profile.fgs";

bool IsNative(const WriteRequest& request, const std::string& path) {
  const Emitter* emitter = request.type.empty() ? EmitterForFile(path, request.emitters)
                                                : &FindEmitter(request.type, request.emitters);
  return emitter != nullptr && emitter->name == kNativeEmitter.name;
}

/// Not standard output, a pipe or a device, none of which can be opened twice.
bool IsFile(const Destination& destination) {
  std::error_code ignored;
  return destination.path != "-" && !std::filesystem::is_other(destination.path, ignored);
}

/// An unused name beside the file that `path` leads to; empty if there is no such file.
std::string PartBeside(const std::string& path) {
  std::error_code error;
  const std::string old = std::filesystem::canonical(path, error);
  if (error) return "";
  std::string part = old + ".part";
  for (int i = 2; std::filesystem::exists(part, error); ++i)
    part = fmt::format("{}.part{}", old, i);
  return part;
}

/// A recording cannot be had again. Stores it under an unused name, and says where; says nothing if
/// that fails too.
std::string Rescue(Profile profile) {
  std::string path = kDefaultOutput;
  std::error_code ignored;
  for (int i = 2; std::filesystem::exists(path, ignored); ++i) {
    path = fmt::format("profile-{}.fgs", i);
  }
  try {
    WritePlan({.outputs = {path}}, {}).Write(std::move(profile));
  } catch (const Error&) {
    return "";
  }
  return fmt::format("\nthe recording is kept in {}, which fg-convert reads", path);
}

void WriteOrRescue(const WritePlan& plan, const Profile& profile) {
  try {
    plan.Write(profile);
  } catch (const Error& error) {
    throw Error(error.what() + Rescue(profile));
  }
}

}  // namespace

RecordOutputs::RecordOutputs(WriteRequest request, ProfileSettings settings,
                             const std::string& program)
    : settings_(settings) {
  settings_.detail = NativeDetail(request.emit);
  // Standard output is the command's, unless a type is asked for.
  if (request.outputs.empty() && request.type.empty()) request.outputs = {kDefaultOutput};
  const std::vector<Destination> destinations = FindDestinations(request.outputs, {program});
  if (const auto file = std::ranges::find_if(destinations, IsFile); file != destinations.end()) {
    snapshot_stem_ = std::filesystem::path(file->path).replace_extension();
  }
  request.outputs.clear();
  for (const Destination& destination : destinations) {
    if (request.type == kSourceListingEmitter.name ||
        request.type == kAssemblyListingEmitter.name) {
      CheckListingExtension(OptionsFor(destination, request.emit).extension, "--" + request.type);
    }
    if (destination.path != "-") files_.push_back(destination.path);
    if (IsFile(destination) && IsNative(request, destination.path)) {
      streams_.push_back({.path = destination.path});
    } else {
      request.outputs.push_back(destination.path);
    }
  }

  if (!streams_.empty()) request.emit.inputs = {streams_.front().path};
  // What a program reads from a pipe is not for a person to act on.
  const bool is_for_program = IsNative(request, "-") && streams_.empty();
  if (!NotesAreSilenced() && !is_for_program && request.type != "explain") explained_ = request;

  if (!streams_.empty()) {
    sinks_.push_back(&native_.emplace(settings_, [this](std::string_view bytes) {
      for (Stream& stream : streams_) stream.Append(bytes);
    }));
  }
  if (!request.outputs.empty()) {
    settings.detail = plan_.emplace(std::move(request), Arguments()).detail();
    settings.detail.lines |= explained_ && streams_.empty();
    sinks_.push_back(&profile_.emplace(settings));
  }
}

void RecordOutputs::Stream::Append(std::string_view bytes) {
  if (!failure.empty()) return;
  try {
    if (file.valid()) {
      WriteAll(file.get(), bytes, path);
      return;
    }
    part = PartBeside(path);
    const std::string& growing = part.empty() ? path : part;
    AtomicFile first(growing);
    first.Write(bytes);
    first.Commit();
    file = Descriptor(open(growing.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file.valid()) ThrowSystemError(fmt::format("cannot write {}", path));
    struct stat old {};
    if (stat(path.c_str(), &old) == 0) fchmod(file.get(), old.st_mode & ACCESSPERMS);
  } catch (const Error& error) {
    failure = error.what();
    if (!file.valid()) return;
    failure += fmt::format("; the recording up to then is in {}, and can be read",
                           part.empty() ? path : part);
  }
}

void RecordOutputs::Stream::Finish() {
  if (!failure.empty()) throw Error(failure);
  const std::string old = part.substr(0, part.rfind(".part"));
  if (!file.Close() || (!part.empty() && std::rename(part.c_str(), old.c_str()) != 0)) {
    ThrowSystemError(fmt::format("cannot write {}", path));
  }
}

void RecordOutputs::Start(const RecordingStart& start) {
  for (SampleSink* sink : sinks_) sink->Start(start);
}

void RecordOutputs::Add(const UnwoundSample& sample) {
  for (SampleSink* sink : sinks_) sink->Add(sample);
}

void RecordOutputs::AddActivity(const ActivityRow& row) {
  for (SampleSink* sink : sinks_) sink->AddActivity(row);
}

void RecordOutputs::Checkpoint() {
  for (SampleSink* sink : sinks_) sink->Checkpoint();
}

void RecordOutputs::Finish(const RecordingEnd& end) {
  for (SampleSink* sink : sinks_) sink->Finish(end);
}

void RecordOutputs::WriteSnapshot(const std::function<void(SampleSink&)>& fill) {
  const std::string path = fmt::format("{}.heap-{}.fgs", snapshot_stem_, ++snapshots_);
  try {
    ProfileSink sink(settings_);
    fill(sink);
    const Profile profile = std::move(sink).TakeProfile();
    Output bytes;
    NativeWriter writer(bytes);
    writer.WriteTables(profile);
    writer.WriteInfo(profile.info);
    writer.WriteBody(profile.stacks());
    writer.Finish();
    AtomicFile file(path);
    file.Write(bytes.Take());
    file.Commit();
    const std::string live =
        FormatValue(TotalOf(profile, MetricId{0}), profile.metrics[MetricId{0}]);
    PrintNote(fmt::format("{} is live; wrote {}", live, path));
  } catch (const Error& error) {
    PrintNote(error.what());
  }
}

void RecordOutputs::Write() {
  // No output is lost to another's failure.
  std::exception_ptr failure;
  for (Stream& stream : streams_) {
    try {
      stream.Finish();
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (!plan_) {
    const Profile excerpt = std::move(*native_).TakeExcerpt();
    for (const std::string& note : excerpt.notes) PrintNote(note);
    for (const Diagnostic& advice :
         AdviseOn(excerpt, excerpt.metrics[excerpt.info.default_metric].name)) {
      PrintNote(advice.message);
    }
  } else if (streams_.empty()) {
    Profile profile = std::move(*profile_).TakeProfile();
    WriteOrRescue(*plan_, profile);
    if (explained_) findings_ = ClosingFindings(std::move(profile), *explained_);
  } else {
    plan_->Write(std::move(*profile_).TakeProfile());
  }
  if (failure) std::rethrow_exception(failure);
  if (explained_ && !streams_.empty()) findings_ = ClosingFindings(*explained_);
}

}  // namespace fg
