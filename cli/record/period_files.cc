#include "cli/record/period_files.h"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <utility>
#include <vector>

#include "analysis/advice.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/console.h"
#include "model/units.h"

namespace fg {
namespace {

/// Unlike a note, this is printed with --quiet too.
void PrintFailure(std::string_view message) {
  std::fputs(fmt::format("fg-record: {}\n", Printable(message)).c_str(), stderr);
}

std::string OnlyOutput(const WriteRequest& request) {
  if (request.outputs.empty()) return "";
  const std::string& path = request.outputs.front();
  std::error_code ignored;
  if (request.outputs.size() > 1 || path.empty() || path == "-" ||
      std::filesystem::is_other(path, ignored)) {
    throw UsageError("--every takes one -o: a folder, or a name such as profiles/app.fgs");
  }
  return path;
}

bool NamesFolder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) || EmitterForFile(path) == nullptr;
}

/// Only types that keep the labels and all metrics, and that can be summed.
const Emitter& EmitterOfPeriods(const WriteRequest& request) {
  const std::string path = OnlyOutput(request);
  const Emitter& emitter = !request.type.empty() ? FindEmitter(request.type)
                           : NamesFolder(path)   ? FindEmitter("native")
                                                 : *EmitterForFile(path);
  if (emitter.name == "native" || emitter.name == "pprof") return emitter;
  throw UsageError(fmt::format(
      "--every writes .fgs or pprof files, from which `fg-convert FOLDER -t {0}` makes {0} output",
      emitter.name));
}

FileSeries SeriesFor(const std::string& path, const Emitter& emitter) {
  if (NamesFolder(path)) {
    return {path, "profile", std::string(SplitWords(emitter.extensions).front())};
  }
  const std::string name(Basename(path));
  std::size_t dot = name.rfind('.');
  for (const std::string_view extension : SplitWords(emitter.extensions)) {
    if (ToLower(name).ends_with(extension)) dot = name.size() - extension.size();
  }
  return {std::filesystem::path(path).parent_path(), name.substr(0, dot), name.substr(dot)};
}

}  // namespace

PeriodFiles::PeriodFiles(const WriteRequest& request, ProfileSettings settings,
                         std::int64_t most_bytes)
    : emitter_(EmitterOfPeriods(request)),
      series_(SeriesFor(OnlyOutput(request), emitter_)),
      settings_(std::move(settings)),
      most_bytes_(most_bytes) {
  if (emitter_.detail != nullptr) settings_.detail = emitter_.detail({});
  const AtomicFile trial(series_.NextPath(0));
}

SampleSink& PeriodFiles::sink() const {
  if (period_.native) return *period_.native;
  return *period_.whole;
}

void PeriodFiles::Start(const RecordingStart& start) {
  period_.date = start.date;
  if (emitter_.name == "native") {
    period_.native =
        std::make_unique<NativeSink>(settings_, [this](std::string_view bytes) { Append(bytes); });
  } else {
    period_.whole = std::make_unique<ProfileSink>(settings_);
  }
  sink().Start(start);
}

void PeriodFiles::Add(const UnwoundSample& sample) {
  ++period_.samples;
  sink().Add(sample);
}

void PeriodFiles::Append(std::string_view bytes) {
  period_.bytes += std::ssize(bytes);
  if (!period_.failure.empty()) return;
  try {
    if (!period_.file) period_.file = std::make_unique<AtomicFile>(series_.NextPath(period_.date));
    period_.file->Write(bytes);
  } catch (const Error& error) {
    period_.failure = error.what();
    period_.file.reset();
  }
}

void PeriodFiles::Tell(std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    if (told_.insert(diagnostic.code).second || diagnostic.code == DiagnosticCode::kDeadlock) {
      PrintNote(diagnostic.message);
    }
  }
}

void PeriodFiles::MakeRoom(std::int64_t for_bytes) {
  if (most_bytes_ == 0) return;
  if (for_bytes > most_bytes_ && !std::exchange(told_of_excess_, true)) {
    PrintNote(fmt::format("one period takes {}, more than --max-disk, so only the newest is kept",
                          FormatValue(static_cast<double>(for_bytes), {.unit = "bytes"})));
  }
  try {
    series_.ShrinkTo(most_bytes_ - for_bytes);
    cannot_remove_ = false;
  } catch (const Error& error) {
    if (std::exchange(cannot_remove_, true)) return;
    PrintFailure(fmt::format("{}; --max-disk may be exceeded", error.what()));
  }
}

void PeriodFiles::Complete(RecordingEnd end) {
  if (unwritten_samples_ > 0) {
    end.lost_samples += unwritten_samples_;
    end.shortcomings.push_back(
        {DiagnosticCode::kLostSamples,
         "the samples of earlier periods could not be written to their files", unwritten_samples_});
  }
  sink().Finish(end);
  Profile profile = period_.native ? std::move(*period_.native).TakeExcerpt()
                                   : std::move(*period_.whole).TakeProfile();
  std::vector<Diagnostic> found = DiagnosticsOf(profile);
  if (files_written_ == 0) {
    for (Diagnostic& advice :
         AdviseOn(profile, profile.metrics[profile.info.default_metric].name)) {
      found.push_back(std::move(advice));
    }
  }
  // The others have been told, or say nothing of the periods' sum.
  std::erase_if(found, [](const Diagnostic& diagnostic) {
    using enum DiagnosticCode;
    return diagnostic.code == kFewSamples || diagnostic.code == kLostSamples ||
           diagnostic.code == kDeadlock;
  });
  Tell(found);
  if (period_.whole) {
    RenderOptions everything{.type = std::string(emitter_.name)};
    everything.transforms.idle = true;
    Append(Render(std::move(profile), everything));
  }
  // A file that has failed must not cost the old ones.
  MakeRoom(period_.file ? period_.bytes : 0);
  if (!period_.file) throw Error(period_.failure);
  period_.file->Commit();
}

void PeriodFiles::Finish(const RecordingEnd& end) {
  Tell(end.shortcomings);
  try {
    // A file with no samples would be an error to whoever reads it alone.
    if (period_.samples > 0) {
      Complete(end);
      ++files_written_;
      unwritten_samples_ = 0;
    } else {
      unwritten_samples_ += end.lost_samples;
    }
  } catch (const Error& error) {
    ++periods_lost_;
    unwritten_samples_ += period_.samples + end.lost_samples;
    PrintFailure(fmt::format("{}; this period is lost, and the next will be tried", error.what()));
  }
  period_ = {};
}

void PeriodFiles::Conclude(const std::string& summary) const {
  PrintNote(files_written_ == 0 ? summary + "; nothing was written"
                                : fmt::format("{}; wrote {}, {}", summary,
                                              Plural(files_written_, "file"), series_.Pattern()));
  if (periods_lost_ > 0) PrintFailure(Plural(periods_lost_, "period") + " could not be written");
}

}  // namespace fg
