// Problems that cost CPU time. See harness.h.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness.h"

#define CALLED __attribute__((noinline))

struct Point {
  long x = 0, y = 0, z = 0;
};

void Churn() {
  for (long i = 0; i < 20000; ++i) {
    auto point = std::make_unique<Point>();  // planted: allocation-churn
    KEEP(*point);
  }
}
void ChurnFixed() {
  for (long i = 0; i < 200000; ++i) {
    Point point;
    KEEP(point);
  }
}

template <bool kFixed>
void Regrow() {
  for (int row = 0; row < 3000; ++row) {
    std::vector<long> cells;
    if (kFixed) cells.reserve(20);
    for (long i = 0; i < 20; ++i) cells.push_back(i);  // planted: vector-regrowth
    KEEP(cells);
  }
}

template <bool kFixed>
void Rehash() {
  for (int i = 0; i < 20; ++i) {
    std::unordered_map<unsigned long, int> table;
    table.max_load_factor(0.02F);  // Many buckets for each node, so that they cost the most.
    if (kFixed) table.reserve(150);
    for (unsigned long key = 0; key < 150; ++key) table[key] = 1;  // planted: rehashing
    KEEP(table);
  }
}

CALLED long Weigh(const std::string& key) {
  KEEP(key);
  return key[3];
}
CALLED long WeighCopy(std::string key) {
  KEEP(key);
  return key[3];
}
template <bool kFixed>
void CopyString() {
  const std::string key(200, 'k');
  for (int i = 0; i < 50000; ++i) {
    const long weight = kFixed ? Weigh(key) : WeighCopy(key);  // planted: string-copy
    KEEP(weight);
  }
}

struct Order {
  std::vector<long> prices = std::vector<long>(300, 1);
  long id = 0;
};
void CopyContainer() {
  static const std::vector<Order> orders(100);
  for (int i = 0; i < 200; ++i) {
    for (const Order order : orders) KEEP(order);  // planted: container-copy
  }
}
void CopyContainerFixed() {
  static const std::vector<Order> orders(100);
  for (int i = 0; i < 2000; ++i) {
    for (const Order& order : orders) KEEP(order);
  }
}

template <typename Table>
void LookUp() {
  static Table table;
  for (unsigned i = table.size(); i < 2000; ++i) table[i] = i;
  unsigned key = 1;
  for (int i = 0; i < 20000; ++i) {
    key = key * 1664525 + 1013904223;
    const auto found = table.find((key >> 8) % 2000);  // planted: tree-lookup
    KEEP(found);
  }
}

void* DoNothing(void* /*unused*/) { return nullptr; }
template <typename Pointer>
void Share() {
  // libstdc++ counts without atomic instructions until a thread has been started.
  static const auto point = [] {
    pthread_t thread{};
    pthread_create(&thread, nullptr, DoNothing, nullptr);
    pthread_join(thread, nullptr);
    return std::make_shared<Point>();
  }();
  for (int i = 0; i < 200000; ++i) {
    Pointer mine = point;  // planted: shared-ptr-counting
    KEEP(mine);
  }  // planted: shared-ptr-counting
}

struct NotADigit {};
CALLED int DigitOrThrow(char c) {
  if (c > '9') throw NotADigit();  // planted: exceptions
  return c - '0';
}
void Throw() {
  for (int i = 0; i < 1000; ++i) {
    try {
      const int digit = DigitOrThrow(static_cast<char>('0' + i % 20));
      KEEP(digit);
    } catch (const NotADigit&) {
    }
  }
}
void ThrowFixed() {
  for (int i = 0; i < 500000; ++i) {
    const int digit = i % 20 > 9 ? -1 : i % 20;
    KEEP(digit);
  }
}

struct Shape {
  virtual ~Shape() = default;
  virtual bool IsRound() const { return false; }
};
struct Polygon : Shape {};
struct Square : Polygon {};
struct Circle : Shape {
  bool IsRound() const override { return true; }
};
template <bool kFixed>
void Cast() {
  Square square;
  Shape* shape = &square;
  for (int i = 0; i < 100000; ++i) {
    KEEP(shape);
    const bool round = kFixed ? shape->IsRound()                          //
                              : dynamic_cast<Circle*>(shape) != nullptr;  // planted: dynamic-cast
    KEEP(round);
  }
}

void BuildStream() {
  for (int i = 0; i < 5000; ++i) {
    std::ostringstream text;  // planted: stream-construction
    text << 'x';
  }  // planted: stream-construction
}
void BuildStreamFixed() {
  static std::ostringstream text;
  for (int i = 0; i < 5000; ++i) text.seekp(0) << i << ' ' << 0.5 * i;
}

template <bool kFixed>
void Flush() {
  static std::ofstream log("/dev/null");
  for (int i = 0; i < 5000; ++i) {
    log << "a line\n";
    if (!kFixed) log << std::endl;  // planted: frequent-flush
  }
}

template <int kBytes>
void ReadPieces() {
  static const int file = open("/proc/self/exe", O_RDONLY);
  static char buffer[kBytes];
  for (int i = 0; i < 100000 / (kBytes / 64 + 20); ++i) {
    if (read(file, buffer, kBytes) <= 0) lseek(file, 0, SEEK_SET);  // planted: small-io
    Mix(buffer[0], 2 * kBytes);
  }
}

template <int kEvery>
void ReadClock() {
  for (int i = 0; i < 50000; ++i) {
    Mix(i, 2);
    if (i % kEvery != 0) continue;
    const auto now = std::chrono::steady_clock::now();  // planted: clock-reads
    KEEP(now);
  }
}

std::atomic<bool> ready;
void* SignalLater(void* /*unused*/) {
  usleep(20000);
  ready = true;
  return nullptr;
}
template <bool kFixed>
void Spin() {
  ready = false;
  pthread_t thread{};
  pthread_create(&thread, nullptr, SignalLater, nullptr);
  unsigned long state = 1;
  while (!kFixed && !ready.load()) {  // planted: spinning
  }
  // It may look at the flag while it works.
  while (kFixed && !ready.load()) {
    state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15 + 1;
    state = (state ^ (state >> 31)) * 0xbf58476d1ce4e5b9 + 1;
    state /= state % 7 + 1;
  }
  KEEP(state);
  pthread_join(thread, nullptr);
}

char* Map(long bytes) {
  return static_cast<char*>(mmap(nullptr, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
template <bool kFixed>
void Touch() {
  constexpr long kBytes = 1 << 20;
  static char kept[kBytes];
  for (int i = 0; i < (kFixed ? 200 : 4); ++i) {
    char* const buffer = kFixed ? kept : Map(kBytes);
    for (long at = 0; at < kBytes; at += 4096) buffer[at] = 1;  // planted: page-faults
    KEEP(*buffer);
    if (!kFixed) munmap(buffer, kBytes);
  }
}

template <bool kFixed>
void Dequeue() {
  static std::vector<long> queue;
  queue.assign(kFixed ? 500000 : 5000, 1);
  for (std::size_t head = 0; head < queue.size();) {
    KEEP(queue[head]);
    if (kFixed) ++head;
    if (!kFixed) queue.erase(queue.begin());  // planted: element-shifting
  }
}

int main(int argc, char** argv) {
  using Shared = std::shared_ptr<Point>;
  return RunCases(argc, argv, 0.04,
                  {{"allocation-churn", Churn, ChurnFixed},
                   {"vector-regrowth", Regrow<false>, Regrow<true>},
                   {"rehashing", Rehash<false>, Rehash<true>},
                   {"string-copy", CopyString<false>, CopyString<true>},
                   {"container-copy", CopyContainer, CopyContainerFixed},
                   {"tree-lookup", LookUp<std::map<unsigned, unsigned>>,
                    LookUp<std::unordered_map<unsigned, unsigned>>},
                   {"shared-ptr-counting", Share<const Shared>, Share<const Shared&>},
                   {"exceptions", Throw, ThrowFixed},
                   {"dynamic-cast", Cast<false>, Cast<true>},
                   {"stream-construction", BuildStream, BuildStreamFixed},
                   {"frequent-flush", Flush<false>, Flush<true>},
                   {"small-io", ReadPieces<1>, ReadPieces<65536>},
                   {"clock-reads", ReadClock<1>, ReadClock<5000>},
                   {"spinning", Spin<false>, Spin<true>},
                   {"page-faults", Touch<false>, Touch<true>},
                   {"element-shifting", Dequeue<false>, Dequeue<true>}});
}
