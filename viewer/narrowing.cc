#include "viewer/narrowing.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "analysis/filters/body_filters.h"
#include "analysis/filters/owners.h"
#include "analysis/filters/stacks.h"
#include "analysis/own_code.h"
#include "base/errors.h"
#include "model/metrics.h"

namespace fg::viewer {
namespace {

void KeepThread(const View& view, const std::string& wanted, Profile& profile) {
  const Table<ThreadId, std::string> names = ThreadNames(profile);
  Table<ThreadId, char> kept;
  for (const ThreadId id : names.ids()) {
    const std::string& name = RootName(view, profile.threads[id].name);
    kept.Add(names[id] == wanted || AllThreadsCalled(name) == wanted ? 1 : 0);
  }
  KeepSamples(profile.stacks(), [&](const Sample& sample) { return kept[sample.thread] != 0; });
}

}  // namespace

View Outline(const View& view) {
  const Profile& full = *view.profile;
  if (!full.has_stacks()) return view;
  Profile profile = full;
  profile.activity = {};
  profile.frames = {};
  profile.stacks().timeline = std::vector<Moment>();
  std::map<std::tuple<FunctionId, bool, FrameMark>, FrameId> known;
  Table<FrameId, FrameId> outlined;
  for (const Frame& frame : full.frames) {
    const auto [entry, added] = known.try_emplace({frame.function, frame.inlined, frame.mark});
    if (added) {
      entry->second = profile.frames.Add(
          {.function = frame.function, .inlined = frame.inlined, .mark = frame.mark});
    }
    outlined.Add(entry->second);
  }
  RewriteStacks(profile, [&](StackId old, StackId parent, StackTree& tree) {
    return tree.Add(parent, outlined[full.stacks().nodes[old].frame]);
  });
  View outline = view;
  outline.profile = std::make_shared<const Profile>(std::move(profile));
  return outline;
}

View Narrow(const View& view, const Choice& choice) {
  View part =
      choice.metric.empty() ? view : WithMetric(view, FindMetric(*view.profile, choice.metric));
  if (choice.thread.empty() && !choice.focus && !choice.my_code) return part;

  Profile profile = *view.profile;
  View::History history = *view.history;
  if (history.wholes.empty()) {
    for (const MetricId id : profile.metrics.ids()) history.wholes.Add(TotalOf(profile, id));
  }
  const std::unique_ptr<BodyFilters> body = BodyFilters::For(profile);
  if (history.sample_gaps.empty() && profile.has_stacks()) body->Begin(history, true);
  if (!choice.thread.empty()) {
    KeepThread(view, choice.thread, profile);
    history.phrases.push_back("thread: " + choice.thread);
  }
  if (choice.focus) {
    FunctionSet focus(profile.functions.size());
    if (const std::optional<FunctionId> id = choice.focus->In(profile)) focus[*id] = true;
    body->Through(focus, true);
    history.phrases.push_back("focus: " + FitLabel(choice.focus->name, 40));
  }
  if (choice.my_code) {
    const FunctionSet own = OwnFunctions(profile);
    if (IsEmpty(own)) throw Error("this profile has only library, runtime and kernel code");
    body->KeepOwn(own, "[other code]");
    history.phrases.emplace_back("own code only");
  }
  part.profile = std::make_shared<const Profile>(std::move(profile));
  part.history = std::make_shared<const View::History>(std::move(history));
  return part;
}

std::string AllThreadsCalled(const std::string& name) { return fmt::format("{} (all)", name); }

}  // namespace fg::viewer
