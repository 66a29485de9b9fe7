#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/view/live.h"
#include "cli/view/request.h"
#include "cli/view/session.h"
#include "cli/view/terminal.h"
#include "fgkit/diff.h"
#include "model/units.h"

namespace fg {
namespace {

std::string NameOfInputs(const Arguments& paths) {
  if (paths.size() > 1) return Plural(std::ssize(paths), "file");
  return paths.front() == "-" ? "standard input" : std::string(Basename(paths.front()));
}

viewer::Source ReadSource(const ViewRequest& request) {
  ReadOptions read = request.read;
  read.parse.detail = viewer::kViewerDetail;
  read.parse.detail.timeline = read.keep_times;
  Profile profile = ReadInputs(request.paths, read);
  ShowProgress("analysing");
  return viewer::SourceOfProfile(MakeView(std::move(profile), request.write.transforms));
}

/// Each choice of a thread, a metric or a focus reads the runs again.
viewer::Source CompareSource(const ViewRequest& request) {
  const auto is_file = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
  };
  const bool are_files = std::ranges::all_of(request.runs.before, is_file) &&
                         std::ranges::all_of(request.runs.after, is_file);
  const auto begin_reading = [are_files, readings = std::make_shared<int>()] {
    if (++*readings > 1 && !are_files) throw Error("this needs the runs as files, not as pipes");
  };
  const auto compare = [=](const Transforms& transforms) {
    begin_reading();
    const DiffOptions options{.transforms = transforms,
                              .normalize = request.normalize,
                              .prepare_stacks = true,
                              .jobs = request.read.parse.jobs};
    return CompareSources(RunsInFiles(request.runs.before, request.read, options),
                          RunsInFiles(request.runs.after, request.read, options), options);
  };
  const auto view_after = [=](const Transforms& transforms) {
    begin_reading();
    ReadOptions read = request.read;
    read.parse.detail = viewer::kViewerDetail;
    return MakeView(ReadProfiles(request.runs.after, read), transforms);
  };
  ShowProgress("reading and comparing");
  return viewer::SourceOfDiff(request.write.transforms, compare, view_after);
}

void FollowRecording(LiveRecording& recording, Transforms transforms, ViewSession& session) {
  LeaveSignalsToTheTerminal();
  transforms.allow_no_match = true;
  transforms.advise = false;  // A window is always short.
  std::string end;
  try {
    LiveRecording::News news;
    while (!(news = recording.Next()).end) {
      viewer::Source source;
      if (news.profile)
        source = viewer::SourceOfProfile(MakeView(std::move(*news.profile), transforms));
      session.Post([source](viewer::Browser& browser) { browser.Update(source); });
    }
    end = *news.end;
  } catch (const std::exception& error) {
    end = error.what();
    recording.Stop();
  }
  session.Post([end](viewer::Browser& browser) { browser.End(end); });
}

void BrowseLive(const ViewRequest& request) {
  LiveRecording recording(request.record,
                          std::chrono::duration_cast<std::chrono::nanoseconds>(request.window));
  ViewSession session(viewer::Browser(
      {}, {.name = fmt::format("pid {}, last {:g} s", request.record.pid, request.window.count()),
           .emit = request.write.emit,
           .live = true}));
  std::thread follower(FollowRecording, std::ref(recording), request.write.transforms,
                       std::ref(session));
  const auto finish = [&] {
    recording.Stop();
    follower.join();
  };
  try {
    session.Run();
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

int RunView(const Arguments& arguments) {
  const std::optional<ViewRequest> request = ParseViewRequest(arguments);
  if (!request) return 0;
  Terminal::Check();
  std::signal(SIGXFSZ, SIG_IGN);  // A picture that cannot be saved gets a message.
  if (request->record.pid != 0) {
    BrowseLive(*request);
    return 0;
  }
  const Sides<Arguments>& runs = request->runs;
  const bool compares = request->paths.empty();
  viewer::BrowserOptions options{
      .name = compares ? NameOfInputs(runs.before) + " → " + NameOfInputs(runs.after)
                       : NameOfInputs(request->paths),
      .emit = request->write.emit};
  viewer::Source source = compares ? CompareSource(*request) : ReadSource(*request);
  ViewSession session(viewer::Browser(std::move(source), std::move(options)));
  ClearProgress();
  session.Run();
  return 0;
}

}  // namespace
}  // namespace fg

int main(int argc, char** argv) { return fg::RunCommand("fg-view", argc, argv, fg::RunView); }
