// Four threads serve requests through one cache. They are hardly faster than one would be.
//
//   g++ -O2 -g -pthread cache.cc -o cache && ./cache

#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <thread>

std::mutex cache_mutex;
long cache[200];

long AskDatabase(int key) {
  usleep(5000);  // Stands for a round trip over the network.
  return key + 1;
}

long Lookup(int key) {
  const std::lock_guard lock(cache_mutex);
  if (cache[key] == 0) cache[key] = AskDatabase(key);
  return cache[key];
}

unsigned long RenderPage(unsigned long page) {
  for (int i = 0; i < 1000000; ++i) page = (page ^ page >> 29) * 0xbf58476d1ce4e5b9 + 1;
  return page;
}

void Serve(int first, unsigned long* digest) {
  for (int key = first; key < first + 50; ++key) *digest ^= RenderPage(Lookup(key));
}

int main() {
  std::thread threads[4];
  unsigned long digests[4] = {};
  for (int i = 0; i < 4; ++i) threads[i] = std::thread(Serve, 50 * i, &digests[i]);
  for (std::thread& thread : threads) thread.join();
  std::printf("200 pages, digest %016lx\n", digests[0] ^ digests[1] ^ digests[2] ^ digests[3]);
}
