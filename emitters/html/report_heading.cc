#include "emitters/html/report_heading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "base/text.h"
#include "emitters/html/short_paths.h"

namespace fg {
namespace {

std::string EndingOf(const ProfileInfo& info) {
  if (info.exit_signal != 0) {
    return fmt::format("killed by signal {} ({})", info.exit_signal,
                       strsignal(static_cast<int>(info.exit_signal)));
  }
  return info.exit_code.value_or(0) != 0 ? fmt::format("exit status {}", *info.exit_code) : "";
}

/// The program that has the most cost: by its thread's name, else by its module's.
std::string BusiestProgram(const View& view) {
  const Profile& profile = *view.profile;
  if (profile.has_stacks()) {
    Table<ThreadId, double> costs(profile.threads.size());
    for (const Sample& sample : profile.stacks().samples) {
      const Thread& thread = profile.threads[sample.thread];
      if (sample.metric == view.metric && !thread.name.empty())
        costs[sample.thread] += static_cast<double>(sample.value);
    }
    const auto most = std::ranges::max_element(costs);
    if (*most > 0) return RootName(view, (profile.threads.begin() + (most - costs.begin()))->name);
  }
  const auto own = std::ranges::find(profile.modules, ModuleKind::kOwn, &Module::kind);
  return own != profile.modules.end() ? std::string(Basename(own->path)) : "";
}

}  // namespace

std::string ReportTitle(const View& view, const EmitOptions& options) {
  if (!options.title.empty()) return options.title;
  if (!view.profile->info.command.empty()) return view.profile->info.command;
  const std::string program = BusiestProgram(view);
  if (options.inputs.size() != 1) return program.empty() ? "Profile" : "Profile of " + program;
  const std::string_view file = Basename(options.inputs[0]);
  return program.empty() ? std::string(file) : fmt::format("{}: {}", file, program);
}

std::vector<std::string> WriteFindings(const explain::Explanation& explanation,
                                       std::span<const View> metrics, FunctionList& functions,
                                       DataWriter& json) {
  const std::vector<Diagnostic> diagnostics = DiagnosticsOf(metrics[0]);
  std::vector<std::string> notes;
  json.OpenArray("findings");
  for (const explain::Finding& finding : explanation.findings) {
    if (finding.IsAboutProfile()) {
      constexpr std::size_t kTellingBytes = 24;
      const std::string start = ToLower(finding.summary.substr(0, kTellingBytes));
      const auto repeats = [&](const Diagnostic& note) {
        return ToLower(note.message).starts_with(start);
      };
      if (std::ranges::none_of(diagnostics, repeats))
        notes.push_back(finding.summary + " " + finding.advice);
      continue;
    }
    const auto metric = std::ranges::find(metrics, finding.metric, &View::metric);
    const explain::Location& at = finding.at;
    json.StartObject();
    json.Text("summary", finding.summary);
    json.Text("advice", finding.advice);
    json.Number("metric",
                metric == metrics.end() ? 0 : static_cast<double>(metric - metrics.begin()));
    json.Number("focus", at.focus ? static_cast<double>(functions.NumberOf(*at.focus)) : 0);
    json.EndObject();
  }
  json.EndArray();
  return notes;
}

void WriteAbout(const View& view, const EmitOptions& options,
                std::span<const std::string> page_notes, DataWriter& json) {
  const ProfileInfo& info = view.profile->info;
  std::vector<Diagnostic> notes = DiagnosticsOf(view);
  // The page has a picker for those.
  std::erase_if(notes,
                [](const Diagnostic& note) { return note.code == DiagnosticCode::kOtherMetrics; });
  for (const std::string& note : page_notes) notes.push_back({.message = note});
  std::ranges::stable_sort(notes, std::greater(),
                           [](const Diagnostic& note) { return KindOf(note.code).severity; });

  json.Open("about");
  json.Text("title", ReportTitle(view, options));
  json.Text("subtitle", options.subtitle);
  json.Text("command", info.command);
  json.Text("host", info.host);
  json.Number("started", static_cast<double>(info.start_time));
  json.Number("elapsed", static_cast<double>(info.elapsed));
  json.Number("cpus", static_cast<double>(info.cpus));
  json.Text("ending", EndingOf(info));
  json.OpenArray("notes");
  for (const Diagnostic& note : notes) {
    json.StartObject();
    json.Text("severity", SeverityName(KindOf(note.code).severity));
    json.Text("text", WithShortModules(note.message, *view.profile));
    json.EndObject();
  }
  json.EndArray();
  json.Texts("inputs", options.inputs);
  json.Texts("flags", options.view_flags);
  json.EndObject();
}

}  // namespace fg
