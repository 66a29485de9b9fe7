#include "sampler/waits/account/parking.h"

#include <algorithm>
#include <string>

#include "model/names/word_lists.h"

namespace fg::waits {
namespace {

/// "Pool::waitForWork" gives "pool wait for work".
std::string SpaceWords(std::string_view name) {
  std::string words;
  char last = ' ';
  for (const char c : name.substr(0, name.find(" ("))) {
    const bool starts_word = c >= 'A' && c <= 'Z' && last >= 'a' && last <= 'z';
    if (starts_word || !IsLetter(c)) words += ' ';
    if (IsLetter(c)) words += c;
    last = c;
  }
  return ToLower(words);
}

}  // namespace

ParkingPlaces::Evidence ParkingPlaces::Weigh(StackNames names) {
  constexpr std::size_t kNearFrames = 16;
  for (const std::string_view name : names.first(std::min(names.size(), kNearFrames))) {
    const std::string spaced = SpaceWords(name);
    const std::vector<std::string_view> words = SplitWords(spaced);
    const auto has = [&](Words any) {
      return std::ranges::any_of(words, [&](std::string_view word) { return IsAny(word, any); });
    };
    if (has({"push", "put", "enqueue", "submit", "send", "acquire", "future", "latch", "flush",
             "result", "reply", "response", "commit", "connection", "done", "completion"}) ||
        Contains(name, "pthread_barrier") || name.starts_with("std::barrier")) {
      return Evidence::kAgainst;
    }
    if (has({"idle", "pop", "dequeue", "stopm", "sysmon"}) ||
        (has({"queue", "channel"}) && has({"get", "take", "recv"})) ||
        (has({"wait", "await", "get", "next", "take", "fetch"}) && has({"work", "task", "job"}))) {
      return Evidence::kFor;
    }
  }
  return Evidence::kNone;
}

ParkingPlaces::Place ParkingPlaces::Add(ThreadState state, StackNames names) {
  const auto calls = [&](Words parts) {
    return std::ranges::any_of(names,
                               [&](std::string_view name) { return ContainsAny(name, parts); });
  };
  Facts facts{.serves = (state == ThreadState::kPoll && calls({"epoll", "ep_poll"})) ||
                        (state == ThreadState::kNetwork && calls({"accept"})),
              .depth = names.size()};
  if (state == ThreadState::kCondition || facts.serves) facts.evidence = Weigh(names);
  if (state == ThreadState::kBlocked && calls({"sigwait", "sigtimedwait"})) {
    facts.evidence = Evidence::kFor;
  }
  places_[next_place_] = facts;
  return next_place_++;
}

void ParkingPlaces::NoteVisit(Place place, Visitor visitor) {
  if (!MayPark(place)) return;
  Facts& facts = places_.at(place);
  if (facts.first_visitor == 0) facts.first_visitor = visitor.tid;
  facts.is_shared |= facts.first_visitor != visitor.tid;
  std::size_t& home = homes_.try_emplace(visitor.tid, facts.rank()).first->second;
  home = std::min(home, facts.rank());
}

bool ParkingPlaces::IsIdle(Place place, Visitor visitor, bool is_endless) const {
  const Facts& facts = places_.at(place);
  if (!MayPark(place)) return false;
  if (visitor.is_main) return facts.serves && facts.is_shared;
  const auto home = homes_.find(visitor.tid);
  const bool is_home = home == homes_.end() || home->second >= facts.rank();
  return is_home && (facts.evidence == Evidence::kFor || facts.is_shared || is_endless);
}

}  // namespace fg::waits
