// Problems that cost real time, for fg-record --waits. See harness.h.
#include <fcntl.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "harness.h"

constexpr long kMillisecond = 600000;  // Roughly, in steps of Mix.

template <typename Work>
void OnTwoThreads(Work work) {
  std::thread first(work, 0);
  std::thread second(work, 1);
  first.join();
  second.join();
}

std::mutex table_lock;
template <bool kFixed>
void Contend() {
  OnTwoThreads([](int /*thread*/) {
    for (int i = 0; i < 20; ++i) {
      if (kFixed) Mix(i, kMillisecond);
      const std::lock_guard<std::mutex> guard(table_lock);  // planted: lock-contention
      if (!kFixed) Mix(i, 2 * kMillisecond);
    }
  });
}

void ShareOut(int pieces) {
  std::atomic<int> next{0};
  OnTwoThreads([&](int /*thread*/) {
    while (next++ < pieces) Mix(1, kMillisecond);
  });
}
void Serial() {
  const unsigned long prepared = Mix(1, 90 * kMillisecond);  // planted: serial-phase
  KEEP(prepared);
  ShareOut(40);
}
void Parallel() { ShareOut(100); }

void Uneven() {
  OnTwoThreads([](int thread) {
    unsigned long state = 1;
    const long steps = (thread == 0 ? 120 : 20) * kMillisecond;
    for (long i = 0; i < steps; ++i) state = state * state + 1;  // planted: uneven-threads
    KEEP(state);
  });
}

template <bool kFixed>
void Poll() {
  for (int i = 0; i < 20; ++i) {
    Mix(i, kMillisecond);
    if (!kFixed) std::this_thread::sleep_for(std::chrono::milliseconds(5));  // planted: sleep-loop
  }
}

template <bool kFixed>
void Sync() {
  const int file = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(80);
  while (std::chrono::steady_clock::now() < end) {
    if (pwrite(file, "entry", 5, 0) != 5) _exit(1);
    // Several times, so that it costs the most also where it has no disk to wait for.
    for (int i = 0; i < 20 && !kFixed; ++i) fsync(file);  // planted: fsync
    if (kFixed) Mix(1, kMillisecond);
  }
  close(file);
}

template <bool kFixed>
void Hiccup() {
  for (int request = 0; request < 50; ++request) {
    Mix(request, kMillisecond);
    if (!kFixed && request == 25) usleep(60000);  // planted: long-stall
  }
}

int main(int argc, char** argv) {
  return RunCases(argc, argv, 0,
                  {{"lock-contention", Contend<false>, Contend<true>},
                   {"serial-phase", Serial, Parallel},
                   {"uneven-threads", Uneven, Parallel},
                   {"sleep-loop", Poll<false>, Poll<true>},
                   {"fsync", Sync<false>, Sync<true>},
                   {"long-stall", Hiccup<false>, Hiccup<true>}});
}
