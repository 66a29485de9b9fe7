// Waits in known ways.
//
//   waits planted MICROSECONDS SECONDS   each kind of wait in turn; prints each one's share in
//   percent waits locks MICROSECONDS SECONDS     one thread holds cache_mutex for that long, and
//   two want it waits pool THREADS SECONDS           a pool that is parked, and a stage that
//   starves waits tick THREADS SECONDS           threads that wake ten times a second waits
//   deadlock 0 0 waits whole 0 0                      exits with 1 if a call that is always whole
//   came back short

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

std::mutex cache_mutex;
std::mutex accounts_mutex;
std::mutex signal_mutex;
std::condition_variable go_ahead;
volatile std::uint64_t sink = 0;

namespace {

void Require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "waits: %s\n", what);
  std::_Exit(1);
}

[[gnu::always_inline]] inline void Spin(microseconds time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) {
    for (int i = 0; i < 500; ++i) sink = sink + 1;
  }
}

/// Both ends of a connection on the loopback interface.
std::array<int, 2> Connect() {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  Require(bind(listener, generic, size) == 0 && listen(listener, 1) == 0 &&
              getsockname(listener, generic, &size) == 0 && connect(client, generic, size) == 0,
          "no loopback");
  const int server = accept(listener, nullptr, nullptr);
  const int on = 1;
  setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return {client, server};
}

void Put(int descriptor, char byte = 0) { Require(write(descriptor, &byte, 1) == 1, "write"); }

[[gnu::always_inline]] inline char Get(int descriptor) {
  char byte = 0;
  Require(read(descriptor, &byte, 1) == 1, "read");
  return byte;
}

}  // namespace

// What follows each call keeps it from being a tail call.

[[gnu::noinline]] void Compute(microseconds time) { Spin(time); }

[[gnu::noinline]] void WaitInSleep(microseconds time) {
  std::this_thread::sleep_for(time);
  sink = 1;
}

[[gnu::noinline]] void WaitOnPipe(int descriptor) { sink = Get(descriptor) + 2; }

[[gnu::noinline]] void WaitOnSocket(int descriptor) { sink = Get(descriptor) + 3; }

[[gnu::noinline]] void WaitInEpoll(int poller) {
  epoll_event event{};
  Require(epoll_wait(poller, &event, 1, -1) == 1, "epoll_wait was interrupted");
  sink = static_cast<unsigned char>(Get(event.data.fd));
}

[[gnu::noinline]] void WaitOnCondition(bool& flag) {
  std::unique_lock lock(signal_mutex);
  go_ahead.wait(lock, [&] { return flag; });
  flag = false;
}

[[gnu::noinline]] void LookUp() {
  const std::lock_guard lock(cache_mutex);
  sink = 4;
}

[[gnu::noinline]] void RebuildIndex(microseconds time) {
  const std::lock_guard lock(cache_mutex);
  Compute(time);
}

[[gnu::noinline]] void Transfer(std::mutex& from, std::mutex& to, std::atomic<int>& holding) {
  const std::lock_guard first(from);
  for (++holding; holding < 2;) std::this_thread::yield();
  const std::lock_guard second(to);
  sink = 5;
}

namespace {

void Planted(microseconds each, Clock::duration length) {
  std::array<int, 2> orders{}, pipe_ends{}, polled{};
  Require(pipe(orders.data()) == 0 && pipe(pipe_ends.data()) == 0 && pipe(polled.data()) == 0,
          "pipe");
  const auto [client, server] = Connect();
  const int poller = epoll_create1(0);
  epoll_event readable{.events = EPOLLIN, .data = {.fd = polled[0]}};
  epoll_ctl(poller, EPOLL_CTL_ADD, polled[0], &readable);
  bool flag = false;

  std::thread helper([&, socket = server] {
    pthread_setname_np(pthread_self(), "helper");
    for (char order = 0; (order = Get(orders[0])) != 'q';) {
      std::this_thread::sleep_for(order == 'p' ? 2 * each : each);
      if (order != 'c') {
        Put(order == 'p' ? pipe_ends[1] : order == 's' ? socket : polled[1]);
        continue;
      }
      signal_mutex.lock();
      flag = true;
      signal_mutex.unlock();
      go_ahead.notify_one();
    }
  });
  std::map<std::string_view, Clock::duration> times;
  const auto start = Clock::now();
  const auto timed = [&](std::string_view name, char order, const std::function<void()>& step) {
    if (order != 0) Put(orders[1], order);
    const auto before = Clock::now();
    step();
    times[name] += Clock::now() - before;
  };
  do {
    timed("Compute", 0, [&] { Compute(each); });
    timed("WaitInSleep", 0, [&] { WaitInSleep(3 * each); });
    timed("WaitOnPipe", 'p', [&] { WaitOnPipe(pipe_ends[0]); });
    timed("WaitOnSocket", 's', [socket = client] { WaitOnSocket(socket); });
    timed("WaitInEpoll", 'e', [&] { WaitInEpoll(poller); });
    timed("WaitOnCondition", 'c', [&] { WaitOnCondition(flag); });
  } while (Clock::now() - start < length);
  const auto all = Clock::now() - start;
  Put(orders[1], 'q');
  helper.join();
  for (const auto& [name, time] : times) std::printf("%s %.2f\n", name.data(), 100.0 * time / all);
}

void Locks(microseconds hold, Clock::duration length) {
  const auto end = Clock::now() + length;
  const auto read = [&] {
    for (; Clock::now() < end; std::this_thread::sleep_for(hold / 4)) LookUp();
  };
  std::thread first(read);
  std::thread second(read);
  while (Clock::now() < end) {
    RebuildIndex(hold);
    WaitInSleep(hold / 4);
    Spin(hold / 2);
  }
  first.join();
  second.join();
}

class Mailbox {
 public:
  void Give(int item) {
    const std::lock_guard lock(mutex_);
    item_ = item;
    changed_.notify_all();
  }
  /// Zero means the end.
  [[gnu::noinline]] int Pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return item_ >= 0; });
    return item_ == 0 ? 0 : std::exchange(item_, -1);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int item_ = -1;
};

void Pool(long size, Clock::duration length) {
  std::vector<std::thread> threads;
  bool over = false;
  for (long i = 0; i < size; ++i) {
    threads.emplace_back([&over] {
      pthread_setname_np(pthread_self(), "pool");
      std::unique_lock lock(signal_mutex);
      go_ahead.wait(lock, [&] { return over; });
    });
  }
  Mailbox mailbox;
  threads.emplace_back([&mailbox] {
    pthread_setname_np(pthread_self(), "stage");
    while (mailbox.Pop() != 0) Compute(1ms);
  });
  for (const auto end = Clock::now() + length; Clock::now() < end; mailbox.Give(1))
    WaitInSleep(50ms);
  mailbox.Give(0);
  signal_mutex.lock();
  over = true;
  signal_mutex.unlock();
  go_ahead.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void Tick(long size, Clock::duration length) {
  std::vector<std::thread> threads;
  for (long i = 0; i < size; ++i) {
    threads.emplace_back([end = Clock::now() + length] {
      while (Clock::now() < end) WaitInSleep(100ms);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void Deadlock() {
  std::atomic<int> holding = 0;
  std::thread other([&] { Transfer(accounts_mutex, cache_mutex, holding); });
  Transfer(cache_mutex, accounts_mutex, holding);
  other.join();
}

void Whole() {
  constexpr ssize_t kLarge = 8 << 20;
  std::vector<char> buffer(kLarge);
  const int device = open("/dev/urandom", O_RDONLY);
  for (int round = 0; round < 4; ++round) {
    Require(getrandom(buffer.data(), kLarge, 0) == kLarge, "getrandom was short");
    Require(read(device, buffer.data(), kLarge) == kLarge, "a read of /dev/urandom was short");

    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    if (fork() == 0) {
      // This end sends a signal that is ignored, while the parent waits for the rest.
      for (ssize_t part = 0; part < 2; ++part) {
        char* const start = buffer.data() + part * kLarge / 2;
        const std::array<iovec, 2> halves{{{start, kLarge / 4}, {start + kLarge / 4, kLarge / 4}}};
        Require(writev(ends[1], halves.data(), 2) == kLarge / 2, "writev was short");
        kill(getppid(), SIGWINCH);
        std::this_thread::sleep_for(10ms);
      }
      std::_Exit(0);
    }
    close(ends[1]);
    std::vector<char> copy(kLarge);
    Require(recv(ends[0], copy.data(), kLarge, MSG_WAITALL) == kLarge, "recv was short");
    Require(copy == buffer, "the bytes differ");
    int status = 0;
    Require(wait(&status) > 0 && status == 0, "the child failed");
    close(ends[0]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Require(argc == 4, "usage: waits planted|locks|pool|tick|deadlock|whole NUMBER SECONDS");
  const std::string_view mode = argv[1];
  const long number = std::strtol(argv[2], nullptr, 10);
  const auto length =
      std::chrono::duration_cast<Clock::duration>(1s * std::strtod(argv[3], nullptr));
  if (mode == "planted") Planted(microseconds(number), length);
  if (mode == "locks") Locks(microseconds(number), length);
  if (mode == "pool") Pool(number, length);
  if (mode == "tick") Tick(number, length);
  if (mode == "deadlock") Deadlock();
  if (mode == "whole") Whole();
}
