#include "model/sum.h"

#include <optional>
#include <string>
#include <utility>

#include "model/merge.h"
#include "model/running_sum.h"
#include "model/spellings.h"

namespace fg {

struct ProfileSum::State {
  SpellingMatcher matcher;
  RunningSum sum;
};

ProfileSum::ProfileSum(bool keep_builds_apart)
    : state_(new State{SpellingMatcher(keep_builds_apart)}) {}

ProfileSum::~ProfileSum() = default;

void ProfileSum::Add(Profile& profile) {
  NameGeneratedCode(profile);
  const Spellings spellings = SpellingsOf(profile);
  SpellingMatcher& matcher = state_->matcher;
  matcher.Learn(profile, spellings);
  matcher.Respell(profile, spellings);
  state_->sum.Add(profile, spellings.modules);
  for (const std::string& key : spellings.modules) matcher.Count(key, profile.info.inputs);
  for (const std::string& key : spellings.metrics) matcher.Count(key, profile.info.inputs);
}

Profile ProfileSum::Finish() && {
  state_->matcher.ReportMismatches(state_->sum.builder());
  return std::move(state_->sum).Finish();
}

void ForgetTimesAndIds(Profile& profile) {
  profile.activity = {};
  if (!profile.has_stacks()) return;
  profile.stacks().timeline = {};
  for (Thread& thread : profile.threads) thread.pid = thread.tid = std::nullopt;
  Rebuild(profile);
}

}  // namespace fg
