// Ways to use the heap, each with sizes that are known: `memory MODE [NUMBER | PLUGIN]`.

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <new>
#include <string_view>
#include <thread>
#include <vector>

#include "fgkit/record.h"

// A function that stays one, and keeps its name.
#define SITE extern "C" [[gnu::noinline]]

namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::align_val_t kLine{64};

/// Keeps the compiler from leaving out the allocation, or making it a tail call.
template <typename Pointer>
[[gnu::always_inline]] inline Pointer Keep(Pointer block) {
  asm volatile("" : "+r"(block) : : "memory");
  return block;
}

struct Node {
  Node* next;
  std::array<char, 56> bytes;
};

[[gnu::always_inline]] inline Node* MakeList(std::size_t bytes) {
  Node* head = nullptr;
  for (std::size_t i = 0; i < bytes / sizeof(Node); ++i) head = Keep(new Node{head});
  return head;
}

void DropList(Node* head) {
  while (head != nullptr) {
    Node* next = head->next;
    delete head;
    head = next;
  }
}

void* Map(std::size_t bytes, int protection = PROT_READ | PROT_WRITE) {
  return Keep(mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

SITE void churn(long count) {
  for (long i = 0; i < count; ++i) std::free(Keep(std::malloc(16 + i % 8 * 16)));
}

SITE void churn_with_new(long count) {
  for (long i = 0; i < count; ++i) delete Keep(new Node);
}

SITE Node* build_index(std::size_t bytes) { return MakeList(bytes); }
SITE Node* build_table(std::size_t bytes) { return Keep(MakeList(bytes)); }
SITE void leak(std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / 128; ++i) Keep(std::malloc(128));
}
SITE void leak_in_child(std::size_t bytes) { Keep(std::malloc(bytes)); }
SITE void leak_a_copy() { Keep(strdup(Keep("twenty-three characters"))); }

/// Fifteen allocations of 1 KiB, all freed.
SITE void every_way() {
  void* aligned = nullptr;
  if (posix_memalign(&aligned, 64, kKiB) != 0) std::abort();
  for (void* block : {std::malloc(kKiB), std::calloc(4, kKiB / 4),
                      std::realloc(Keep<void*>(nullptr), kKiB), reallocarray(nullptr, 4, kKiB / 4),
                      memalign(64, kKiB), std::aligned_alloc(64, kKiB), aligned}) {
    std::free(Keep(block));
  }
  operator delete(Keep(operator new(kKiB)));
  operator delete[](Keep(operator new[](kKiB)));
  operator delete(Keep(operator new(kKiB, std::nothrow)), std::nothrow);
  operator delete[](Keep(operator new[](kKiB, std::nothrow)), kKiB);
  operator delete(Keep(operator new(kKiB, kLine)), kLine);
  operator delete[](Keep(operator new[](kKiB, kLine)), kKiB, kLine);
  operator delete(Keep(operator new(kKiB, kLine, std::nothrow)), kKiB, kLine);
  operator delete[](Keep(operator new[](kKiB, kLine, std::nothrow)), kLine, std::nothrow);
}

/// Leaves 3 MiB of 4, in two parts, and a mapping that has grown to 2 MiB.
SITE void map_and_trim() {
  munmap(static_cast<char*>(Map(4 * kMiB)) + kMiB, kMiB);
  Map(64 * kMiB, PROT_NONE);
  Keep(mremap(Map(kMiB), kMiB, 2 * kMiB, MREMAP_MAYMOVE));
}

namespace {

/// A peak of ten `unit`s, of which one leaks, between two bouts of churn.
void Grow(std::size_t unit, long churned) {
  churn(churned);
  Node* index = build_index(6 * unit);
  leak(unit);
  Node* table = build_table(3 * unit);
  DropList(index);
  DropList(table);
  churn_with_new(churned / 2);
}

void UseTheLibraries() {
  std::setlocale(LC_ALL, "C.UTF-8");
  const std::time_t now = std::time(nullptr);
  std::printf("%d\n", std::localtime(&now) != nullptr);
  std::ios::sync_with_stdio(false);
  std::cout << 1.5 << '\n';
  std::thread([] { churn(1); }).join();
  dlopen("libm.so.6", RTLD_NOW);
  leak_a_copy();
}

void ShareOutWork(long count) {
  std::array<Node*, 4> lists{};
  std::vector<std::thread> threads;
  threads.reserve(lists.size());
  for (Node*& list : lists) threads.emplace_back([&] { list = build_index(count * kKiB); });
  for (std::thread& thread : threads) thread.join();
  for (Node* list : lists) DropList(list);
}

void ForkAndExec(char* self) {
  Node* index = build_index(64 * kKiB);
  for (const bool execs : {false, true}) {
    if (fork() != 0) {
      wait(nullptr);
      continue;
    }
    DropList(index);
    leak_in_child(256 * kKiB);
    if (execs) execlp(self, self, "small", nullptr);
    _exit(0);
  }
  DropList(index);
}

int RunOutOfMemory() {
  const std::size_t too_much = Keep(std::size_t{1} << 62U);
  errno = 0;
  if (Keep(std::malloc(too_much)) != nullptr || errno != ENOMEM) return 1;
  if (Keep(operator new(too_much, std::nothrow)) != nullptr) return 2;
  static bool handled = false;
  std::set_new_handler([] {
    handled = true;
    std::set_new_handler(nullptr);
  });
  try {
    Keep(operator new[](too_much));
  } catch (const std::bad_alloc&) {
    return handled ? 0 : 3;
  }
  return 4;
}

/// A steady cache, and a leak of `bytes` between each two snapshots. With `by_signal`, it prints a
/// line in place of each, and waits for one.
void Serve(std::size_t bytes, bool by_signal) {
  Node* index = build_index(8 * bytes);
  for (int round = 0; round < 2; ++round) {
    leak(bytes);
    churn(static_cast<long>(bytes / 4));
    if (!by_signal) {
      fg_record_snapshot();
      continue;
    }
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
  }
  DropList(index);
}

void UsePlugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  reinterpret_cast<void (*)(std::size_t)>(dlsym(plugin, "leak_in_plugin"))(4 * kKiB);
  dlclose(plugin);
}

/// Threads that allocate while others fork, load code, end, and are cut off by the exit.
void Stress(const char* plugin) {
  struct FreesLate {
    ~FreesLate() { churn(10); }
  };
  std::thread([] {
    for (;; usleep(50)) DropList(build_table(kKiB));
  }).detach();
  std::thread loader([&] {
    for (int i = 0; i < 3; ++i) UsePlugin(plugin);
  });
  for (int i = 0; i < 4; ++i) {
    Node* list = nullptr;
    std::thread worker([&] {
      thread_local FreesLate late;
      list = build_index(2 * kKiB);
    });
    const pid_t child = fork();
    if (child == 0) {
      for (;;) churn(100);
    }
    worker.join();
    DropList(list);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  loader.join();
  std::puts("done");
}

void Loop(long count, int threads, void (*work)(long)) {
  std::vector<std::thread> workers;
  for (int i = 1; i < threads; ++i) workers.emplace_back(work, count);
  work(count);
  for (std::thread& worker : workers) worker.join();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  const long number = argc > 2 ? std::atol(argv[2]) : 1;
  const int threads = argc > 3 ? std::atoi(argv[3]) : 1;
  if (mode == "small") {
    Grow(16 * kKiB, 1000);
  } else if (mode == "large") {
    Grow(number * kMiB, 10'000'000);
  } else if (mode == "every-way") {
    every_way();
  } else if (mode == "map") {
    map_and_trim();
  } else if (mode == "libraries") {
    UseTheLibraries();
  } else if (mode == "threads") {
    ShareOutWork(number);
  } else if (mode == "fork") {
    ForkAndExec(argv[0]);
  } else if (mode == "out-of-memory") {
    return RunOutOfMemory();
  } else if (mode == "serve" || mode == "serve-signals") {
    Serve(number * kKiB, mode != "serve");
  } else if (mode == "die") {
    leak(64 * kKiB);
    raise(static_cast<int>(number));
  } else if (mode == "plugin") {
    UsePlugin(argv[2]);
  } else if (mode == "stress") {
    Stress(argv[2]);
  } else if (mode == "malloc-loop" || mode == "new-loop") {
    Loop(number, threads, mode == "new-loop" ? churn_with_new : churn);
  } else {
    return 2;
  }
  return 0;
}
