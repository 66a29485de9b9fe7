// Splits its CPU time between MajorWork and MinorWork in a way that misleads samplers, and prints
// the percentage that MinorWork really had.
//
//   rhythms beat MICROSECONDS        a loop in step with the clock; MinorWork ends each round
//   rhythms threads MICROSECONDS     a thread for each task of that length; MinorWork between them
//   rhythms processes MICROSECONDS   the same with a process for each
//   rhythms crowd MICROSECONDS       300 such threads at once
//
// A third argument gives the milliseconds to run for.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <new>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

/// The same code for both kinds of work, so that steps are a measure of time.
[[gnu::noinline]] void Step(std::int64_t steps) {
  std::uint64_t value = 1;
  for (std::int64_t i = 0; i < steps; ++i) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}

/// Shared with child processes.
struct Steps {
  std::atomic<std::int64_t> major{0};
  std::atomic<std::int64_t> minor{0};
};
Steps* done = nullptr;
double steps_per_nanosecond = 0;

std::int64_t StepsIn(nanoseconds time) {
  return static_cast<std::int64_t>(steps_per_nanosecond * static_cast<double>(time.count()));
}

void Calibrate() {
  constexpr std::int64_t kSteps = 10'000'000;
  const std::clock_t start = std::clock();
  Step(kSteps);
  steps_per_nanosecond =
      kSteps / (1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

}  // namespace

extern "C" {

[[gnu::noinline]] void MajorWork(nanoseconds time) {
  Step(StepsIn(time));
  done->major += StepsIn(time);
}

[[gnu::noinline]] void MinorWork(nanoseconds time) {
  Step(StepsIn(time));
  done->minor += StepsIn(time);
}

}  // extern "C"

namespace {

void Beat(nanoseconds round, nanoseconds length) {
  const Clock::time_point start = Clock::now();
  // Each piece is chosen by the clock, so the beat holds even when the thread has to wait its turn.
  for (nanoseconds used{}; used < length; used += round / 200) {
    if ((Clock::now() - start) % round < round * 85 / 100) {
      MajorWork(round / 200);
    } else {
      MinorWork(round / 200);
    }
  }
}

void Threads(nanoseconds task, nanoseconds length) {
  for (nanoseconds used{}; used < length; used += task + task / 3) {
    std::thread(MajorWork, task).join();
    MinorWork(task / 3);
  }
}

void Processes(nanoseconds task, nanoseconds length) {
  for (nanoseconds used{}; used < length; used += task + task / 3) {
    if (fork() == 0) {
      MajorWork(task);
      _exit(0);
    }
    wait(nullptr);
    MinorWork(task / 3);
  }
}

void Crowd(nanoseconds task, nanoseconds length) {
  constexpr int kThreads = 300;
  for (nanoseconds used{}; used < length; used += kThreads * (task + task / 3)) {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int i = 0; i < kThreads; ++i) threads.emplace_back(MajorWork, task);
    MinorWork(kThreads * task / 3);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)(nanoseconds, nanoseconds)> rhythms = {
      {"beat", Beat}, {"threads", Threads}, {"processes", Processes}, {"crowd", Crowd}};
  if (argc < 3 || !rhythms.contains(argv[1]) || std::atoi(argv[2]) <= 0) {
    std::fputs("usage: rhythms beat|threads|processes|crowd MICROSECONDS [MILLISECONDS]\n", stderr);
    return 2;
  }
  done =
      new (mmap(nullptr, sizeof(Steps), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Steps;
  Calibrate();
  rhythms.at(argv[1])(std::chrono::microseconds(std::atoi(argv[2])),
                      std::chrono::milliseconds(argc > 3 ? std::atoi(argv[3]) : 2000));
  std::printf("%.1f\n", 100.0 * static_cast<double>(done->minor) /
                            static_cast<double>(done->major + done->minor));
  return 0;
}
