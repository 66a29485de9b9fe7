#include "cli/convert/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/atomic_file.h"
#include "base/checked.h"
#include "base/errors.h"
#include "model/sum.h"

namespace fg {
namespace {

/// Keeps the first input as it is, until another shows that there is a sum.
class PartMaker {
 public:
  void Add(Profile profile) {
    if (std::exchange(is_empty_, false)) return lone_.push_back(std::move(profile));
    AddLone();
    sum_.Add(std::move(profile));
  }

  void Add(const SumPart& part) {
    is_empty_ = false;
    AddLone();
    sum_.Add(part);
  }

  Part Finish(Attendance attendance, Detail detail) && {
    if (attendance.inputs == 1 && !lone_.empty())
      return {detail, std::move(attendance), true, {.rows = std::move(lone_.front())}};
    AddLone();
    return {detail, std::move(attendance), false, std::move(sum_).Finish()};
  }

 private:
  void AddLone() {
    for (Profile& profile : std::exchange(lone_, {})) sum_.Add(std::move(profile));
  }

  bool is_empty_ = true;
  std::vector<Profile> lone_;  ///< At most one.
  PartialSum sum_;
};

Detail DetailRead(const ReadOptions& options) {
  Detail detail = options.parse.detail;
  detail.timeline &= options.keep_times;
  return detail;
}

void WriteTexts(const Arguments& texts, const std::string& path) {
  AtomicFile file(path);
  for (const std::string& text : texts) file.Write(text.substr(0, text.find('\0')) + '\0');
  file.Commit();
}

/// Calls `take` with the share of `profile` that has each combination of values. A label that is
/// missing has the empty value, but "host" is then the machine that recorded, as in the tables.
void SplitByLabels(Profile profile, const Arguments& keys,
                   const std::function<void(const Arguments& values, Profile share)>& take) {
  Table<ThreadId, Arguments> values;
  for (const Thread& thread : profile.threads) {
    Arguments& row = values[values.Add({})];
    for (const std::string& key : keys) {
      const auto label =
          std::ranges::find_if(thread.labels, [&](const auto& pair) { return pair.first == key; });
      const std::string unlabelled = key == "host" ? profile.info.host : "";
      row.push_back(label != thread.labels.end() ? label->second : unlabelled);
    }
  }
  std::set<Arguments> used;
  if (profile.has_stacks()) {
    for (const Sample& sample : profile.stacks().samples) used.insert(values[sample.thread]);
  }
  if (used.size() <= 1)
    return take(used.empty() ? values[kNoThread] : *used.begin(), std::move(profile));
  for (const Arguments& wanted : used) {
    Profile share = profile;
    const auto is_other = [&](const auto& row) { return values[row.thread] != wanted; };
    std::erase_if(share.stacks().samples, is_other);
    std::erase_if(share.stacks().timeline,
                  [&](const Moment& moment) { return is_other(moment.sample); });
    std::erase_if(share.activity.states, is_other);
    take(wanted, std::move(share));
  }
}

}  // namespace

Part PartOfProfiles(const Arguments& paths, const ReadOptions& options) {
  PartMaker maker;
  Attendance attendance = ReadEach(paths, /*symbols=*/"", options,
                                   [&](Profile& profile) { maker.Add(std::move(profile)); });
  return std::move(maker).Finish(std::move(attendance), DetailRead(options));
}

Part PartOfParts(const Arguments& paths, const ReadOptions& options) {
  PartMaker maker;
  Attendance all;
  const Detail needed = DetailRead(options);
  for (const std::string& path : paths) {
    Part part = ReadPart(path, options.parse.jobs);
    const Detail& kept = part.detail;
    if ((needed.timeline && !kept.timeline) || (needed.lines && !kept.lines) ||
        (needed.addresses && !kept.addresses)) {
      throw Error(
          fmt::format("{}: this part lacks the times, lines or addresses that the output needs; "
                      "give --to-part and --from-parts the same -t, -o and other flags",
                      path));
    }
    const auto& [inputs, first, empties, failures] = part.attendance;
    Accumulate(all.inputs, inputs);
    all.empties.insert(all.empties.end(), empties.begin(), empties.end());
    all.failures.insert(all.failures.end(), failures.begin(), failures.end());
    all.Admit(first,
              [&] { part.is_lone ? maker.Add(std::move(part.sum.rows)) : maker.Add(part.sum); });
  }
  return std::move(maker).Finish(std::move(all), needed);
}

Profile ProfileOf(Part part, const ReadOptions& options) {
  part.attendance.RequireSome();
  Profile profile = part.is_lone ? std::move(part.sum.rows)
                                 : FinishSum(std::move(part.sum), options.keep_builds_apart);
  if (!options.keep_times) ForgetTimesAndIds(profile);
  part.attendance.ReportTo(profile);
  return profile;
}

void WritePartsByLabel(const Arguments& paths, const ReadOptions& options, const Arguments& keys,
                       const std::string& folder) {
  std::map<Arguments, std::pair<PartMaker, Attendance>> groups;
  const Attendance all = ReadEach(paths, /*symbols=*/"", options, [&](Profile& profile) {
    SplitByLabels(std::move(profile), keys, [&](const Arguments& values, Profile share) {
      auto& [maker, attendance] = groups[values];
      Accumulate(attendance.inputs, share.info.inputs);
      maker.Add(std::move(share));
    });
  });
  std::size_t number = 0;
  for (auto& [values, group] : groups) {
    group.second.first = all.first;
    const std::string stem = fmt::format("{}/{}", folder, number++);
    WritePart(std::move(group.first).Finish(group.second, DetailRead(options)), stem + ".part");
    WriteTexts(values, stem + ".values");
  }
  Arguments left_out = all.failures;
  left_out.insert(left_out.end(), all.empties.begin(), all.empties.end());
  WriteTexts(left_out, folder + "/left-out");
}

}  // namespace fg
