// recordings/ holds a run of the sample workload under each back end of release 0.1.0. Beside each
// is what that release read from it: NAME.facts from Facts below, and NAME.folded.zst from
// `fg-convert -t folded --full-names`. None of them may be made again with a later release.
// A call graph of version 1 is pinned by Native.Version1FilesStillOpen.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <tuple>

#include "base/input.h"
#include "fgkit/filter.h"
#include "model/metrics.h"
#include "tests/support.h"

namespace fg::released_fgs {

/// What folded stacks leave out, in a form that does not depend on ids or on the order of rows.
/// The sums, which wrap, notice a wrong value where the counts notice a missing one.
std::string Facts(const Profile& profile) {
  const MetricId metric = profile.info.default_metric;
  std::string facts = fmt::format("command: {}\n", profile.info.command);
  facts += fmt::format("total: {} {} of {}\n", TotalOf(profile, metric),
                       profile.metrics[metric].unit, profile.metrics[metric].name);
  facts += fmt::format("samples: {}\n", SampleCountOf(profile, metric).value_or(-1));

  std::map<std::string, std::int64_t> threads;
  for (const Sample& sample : profile.stacks().samples) {
    const Thread& thread = profile.threads[sample.thread];
    threads[fmt::format("{} {}/{}", thread.name, thread.pid.value_or(-1),
                        thread.tid.value_or(-1))] += sample.value;
  }
  for (const auto& [thread, cost] : threads) facts += fmt::format("thread {}: {}\n", thread, cost);

  std::uint64_t time_sum = 0;
  for (const Moment& moment : profile.stacks().timeline) time_sum += moment.time;
  facts +=
      fmt::format("timeline entries: {}, sum {}\n", profile.stacks().timeline.size(), time_sum);

  std::set<std::string> modules;
  std::set<std::tuple<std::string, std::uint32_t>> lines;
  std::set<std::tuple<std::string, std::uint64_t>> addresses;
  for (const Frame& frame : profile.frames) {
    const Module& module = profile.modules[profile.functions[frame.function].module];
    modules.insert(fmt::format("module: {} ({})\n", module.path, module.build_id));
    if (frame.line != 0) lines.emplace(profile.files[frame.file], frame.line);
    if (frame.address_kind != AddressKind::kNone) addresses.emplace(module.path, frame.address);
  }
  const auto summary = [](std::string_view name, const auto& places) {
    std::uint64_t sum = 0;
    for (const auto& place : places) sum += std::get<1>(place);
    return fmt::format("{}: {}, sum {}\n", name, places.size(), sum);
  };
  facts += summary("lines", lines) + summary("addresses", addresses);
  for (const std::string& module : modules) facts += module;
  return facts;
}

class Recording : public testing::TestWithParam<std::string> {
 protected:
  static std::string File(const std::string& extension) {
    return Input::Open(SourcePath("tests/released/recordings/" + GetParam() + extension)).ReadAll();
  }

  /// Strict, so that reading only a part of the file is an error and not a note.
  static Profile Open() {
    return Read(File(".fgs"), "",
                {.detail = {.timeline = true, .lines = true, .addresses = true}, .strict = true});
  }
};

TEST_P(Recording, IsOfVersion1) {
  EXPECT_EQ(File(".fgs").substr(8, 4), std::string("\1\0\0\0", 4));
}

TEST_P(Recording, KeepsItsTotalsThreadsTimesLinesAndAddresses) {
  EXPECT_EQ(Facts(Open()), File(".facts"));
}

TEST_P(Recording, KeepsItsStacks) {
  const View view =
      MakeView(Open(), {.name_style = NameStyle::kFull, .node_threshold = 0, .edge_threshold = 0});
  EXPECT_EQ(Emit(view, "folded"), File(".folded.zst"));
}

INSTANTIATE_TEST_SUITE_P(Backends, Recording, testing::Values("perf", "timer", "ptrace"),
                         [](const auto& row) { return row.param; });

}  // namespace fg::released_fgs
