#include "base/parallel.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "base/chunk_pipeline.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/lone_committer.h"
#include "tests/support.h"

namespace fg::parallel_test {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Copies its chunks to one string, and fails at a line that says "bad".
class Copier final : public ChunkWorker {
 public:
  explicit Copier(std::string& copy) : copy_(copy) {}

  void Scan(std::string_view chunk) override { chunk_ = chunk; }

  std::uint64_t Commit(std::uint64_t first_line) override {
    const std::string_view good = chunk_.substr(0, chunk_.find("bad"));
    const std::uint64_t lines = std::count(good.begin(), good.end(), '\n');
    if (good != chunk_) throw ParseError("input", {.line = first_line + lines}, "bad");
    copy_ += chunk_;
    return lines;
  }

 private:
  std::string& copy_;
  std::string_view chunk_;
};

std::string CopyInChunks(Input input, int jobs, std::size_t chunk_bytes) {
  std::string copy;
  ProcessChunks(input,
                {.jobs = jobs,
                 .chunk_bytes = chunk_bytes,
                 .last_record_start = [](std::string_view lines) { return lines.rfind("\n>") + 1; },
                 .make_worker = [&] { return std::make_unique<Copier>(copy); }});
  return copy;
}

std::string CopyInChunks(std::string text, int jobs, std::size_t chunk_bytes) {
  return CopyInChunks(Input::FromBytes(std::move(text)), jobs, chunk_bytes);
}

std::string Records(int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += ">" + std::to_string(i) + "\n" + std::string(i % 150, 'x') + "\n";
  return text;
}

TEST(ProcessChunks, CommitsEveryByteInOrder) {
  const std::string text = Records(600);
  const TempDir dir;
  const std::string file = dir.Write("file", text);
  for (const int jobs : {1, 2, 5}) {
    for (const std::size_t chunk_bytes : {1, 7, 100, 4096}) {
      EXPECT_TRUE(CopyInChunks(text + "end", jobs, chunk_bytes) == text + "end\n");
      EXPECT_TRUE(CopyInChunks(Input::Open(file), jobs, chunk_bytes) == text);
    }
  }
}

TEST(ProcessChunks, ReadsAFileByTheEndsOfItsChunks) {
  // Longer than what Input peeks, and with one record that is longer than a chunk.
  const std::string text = Records(4000) + ">\n" + std::string(20'000, '\n') + Records(1000);
  const TempDir dir;
  const std::string file = dir.Write("file", text + "end");
  for (const int jobs : {1, 3}) {
    EXPECT_TRUE(CopyInChunks(Input::Open(file), jobs, 8192) == text + "end\n");
  }
}

TEST(ProcessChunks, ReportsTheFirstFaultWithAnyNumberOfThreads) {
  const std::string text = Records(100) + "bad\n" + Records(3) + "bad\n" + Records(100);
  for (const int jobs : {1, 2, 4}) {
    EXPECT_THAT([&] { CopyInChunks(text, jobs, 16); }, ThrowsMessage<ParseError>("input:201: bad"));
  }
}

TEST(ProcessChunks, RefusesALinePastTheLimit) {
  EXPECT_THAT(
      [] { CopyInChunks(Records(2) + std::string(kMaxLineBytes + 1, 'x') + "\n", 2, 4096); },
      ThrowsMessage<ParseError>(HasSubstr("input:5: this line is longer")));
}

TEST(ParallelFor, RunsEachTaskOnceAndReportsTheLowestFailure) {
  std::vector<int> runs(1000);
  ParallelFor(runs.size(), 4, [&](std::size_t i) { ++runs[i]; });
  EXPECT_EQ(runs, std::vector<int>(1000, 1));

  const auto fail_late = [](std::size_t i) {
    if (i >= 500) throw Error(std::to_string(i));
  };
  EXPECT_THAT([&] { ParallelFor(1000, 4, fail_late); }, ThrowsMessage<Error>("500"));
}

/// The threads on which the innermost of three levels of tasks ran.
std::set<std::thread::id> ThreadsOfNestedTasks(std::atomic<int>& runs) {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const auto task = [&] {
    ++runs;
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  };
  ParallelFor(20, 0, [&](std::size_t) {
    ParallelFor(20, 0, [&](std::size_t) { SideBySide(true, task, task); });
  });
  return threads;
}

TEST(ParallelFor, TasksWithinTasksAllRun) {
  for (const int jobs : {2, 3, 16}) {
    const UsualJobs usual(jobs);
    std::atomic<int> runs = 0;
    ThreadsOfNestedTasks(runs);
    EXPECT_EQ(runs, 800);
  }
}

TEST(UsualJobs, HoldInAllWorkThatIsSharedOut) {
  const int cores = ResolveJobs(0);
  {
    const UsualJobs usual(7);
    std::vector<int> seen(100);
    ParallelFor(seen.size(), 0, [&](std::size_t i) { seen[i] = ResolveJobs(0); });
    EXPECT_THAT(seen, testing::Each(7));
    const UsualJobs one(1);
    std::atomic<int> runs = 0;
    EXPECT_THAT(ThreadsOfNestedTasks(runs), testing::ElementsAre(std::this_thread::get_id()));
  }
  EXPECT_EQ(ResolveJobs(0), cores);
}

/// Commits the numbers below 500 to `done`. Preparing those from `first_bad` on fails.
void CommitNumbers(int threads, std::size_t first_bad, std::vector<std::size_t>& done) {
  std::atomic<std::size_t> tickets = 0;
  const std::thread::id caller = std::this_thread::get_id();
  CommitOnOneThread(threads, [&]() -> std::optional<Prepared> {
    const std::size_t ticket = tickets++;
    if (ticket >= 500) return std::nullopt;
    return Prepared(ticket, [&, ticket]() -> std::function<void()> {
      if (ticket >= first_bad) throw Error(std::to_string(ticket));
      if (ticket % 7 == 0) std::this_thread::yield();
      return [&, ticket] {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        done.push_back(ticket);
      };
    });
  });
}

TEST(CommitOnOneThread, CommitsInOrderUpToTheFirstFailure) {
  std::vector<std::size_t> all(500);
  std::iota(all.begin(), all.end(), 0);
  for (const int threads : {1, 2, 9}) {
    std::vector<std::size_t> done;
    CommitNumbers(threads, 500, done);
    EXPECT_EQ(done, all);
    done.clear();
    EXPECT_THAT([&] { CommitNumbers(threads, 300, done); }, ThrowsMessage<Error>("300"));
    EXPECT_EQ(done, std::vector(all.begin(), all.begin() + 300));
  }
}

}  // namespace fg::parallel_test
