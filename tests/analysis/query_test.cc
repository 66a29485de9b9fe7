#include "fgkit/query.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "fgkit/filter.h"
#include "tests/support.h"

namespace fg::query_test {

constexpr std::int64_t kSecond = 1'000'000'000;

constexpr std::string_view kTwoThreads =
    "app 1/1 1.0: 10 cycles:\n\t1 hash (/app)\n\t2 parse (/app)\n\t3 main (/app)\n\n"
    "app 1/2 2.0: 30 cycles:\n\t1 hash (/app)\n\t4 index (/app)\n\t3 main (/app)\n\n"
    "app 1/1 3.0: 5 cycles:\n\t2 parse (/app)\n\t3 main (/app)\n\n";

Costs ByName(const Query& query, const std::vector<Answer::Neighbour>& neighbours) {
  Costs costs;
  for (const Answer::Neighbour& other : neighbours) {
    costs[query.profile().functions[other.function].name] = other.cost.value_or(-1);
  }
  return costs;
}

TEST(Query, AnswersAgainAndAgainWithoutChangingTheProfile) {
  const Profile profile = Read(kTwoThreads, "perf", {.detail = {.timeline = true}});
  const Query query(profile);
  EXPECT_EQ(&query.profile(), &profile);
  const FunctionId hash = query.Find("^hash$").at(0);
  EXPECT_EQ(query.start(), 1 * kSecond);
  EXPECT_EQ(query.end(), 3 * kSecond);

  const Answer first_thread = query.Ask({.threads = {ThreadId{1}}});
  EXPECT_EQ(first_thread.total(), 15);
  EXPECT_EQ(first_thread.graph().samples, 2);
  EXPECT_EQ(ByName(query, first_thread.Callers(hash)), (Costs{{"parse", 10}}));

  const Answer late = query.Ask({.from = 2 * kSecond, .to = 3 * kSecond});
  EXPECT_EQ(late.total(), 30);
  EXPECT_EQ(late.CostOf(query.Find("parse").at(0)).inclusive, 0);

  const Answer all = query.Ask();
  EXPECT_EQ(all.total(), 45);
  EXPECT_EQ(all.Ranked().front().function, hash);
  EXPECT_EQ(all.Callers(hash).front().cost, 30);
  EXPECT_EQ(ByName(query, all.Callees(query.Find("main").at(0))),
            (Costs{{"index", 30}, {"parse", 15}}));
  EXPECT_EQ(query.ThreadCosts({.to = 3 * kSecond})[ThreadId{1}], 10);
}

TEST(Query, CutsALongStretchAsTheTimeFilterDoes) {
  const Profile trace = Read(R"([{"ph":"X","name":"long","ts":0,"dur":100,"pid":1,"tid":1},
                                 {"ph":"X","name":"short","ts":10,"dur":5,"pid":1,"tid":2}])",
                             "chrome", {.detail = {.timeline = true}});
  const auto at = [](std::int64_t time) { return TimeBound{TimeBound::Kind::kClock, time}; };
  const View filtered = MakeView(trace, {.from = at(50'000), .to = at(70'000)});
  EXPECT_EQ(Query(trace).Ask({.from = 50'000, .to = 70'000}).total(), 20'000);
  EXPECT_EQ(Query(filtered).Ask().total(), 20'000);
}

TEST(Query, RefusesWhatWasNotRecorded) {
  const Query graph(ViewOf(
      Read("events: Ir\nfn=main\n1 2\ncfn=work\ncalls=3 1\n1 7\nfn=work\n1 7\n", "callgrind")));
  EXPECT_EQ(graph.Ask().Callers(graph.Find("work").at(0)).at(0).calls, 3);
  EXPECT_THROW(graph.Ask({.from = 1}), Error);
  EXPECT_THROW(Query(ViewOf(Read(kTwoThreads, "perf"))).Ask({.from = 1}), Error);
}

}  // namespace fg::query_test
