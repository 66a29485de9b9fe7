// Problems that cost memory, for fg-record --heap. See harness.h.
#include <cstdlib>

#include "harness.h"

constexpr int kRequests = 200;

template <bool kFixed>
void Leak() {
  for (int i = 0; i < kRequests; ++i) {
    char* const reply = new char[20000];  // planted: memory-leak
    KEEP(*reply);
    if (kFixed) delete[] reply;
  }
}

template <int kKept>
void Cache() {
  static char* entries[kKept];
  for (int i = 0; i < kRequests; ++i) {
    delete[] entries[i % kKept];
    entries[i % kKept] = new char[40000];  // planted: memory-growth
    KEEP(entries);
    usleep(1000);
  }
  for (char* entry : entries) delete[] entry;
}

template <int kPieces>
void Load() {
  for (int i = 0; i < kPieces; ++i) {
    void* const text = std::malloc((64 << 20) / kPieces);  // planted: memory-peak
    KEEP(text);
    Mix(i, 1000000 / kPieces);
    std::free(text);
  }
}

template <bool kFixed>
void Format() {
  for (int i = 0; i < 200000; ++i) {
    char on_stack[100];
    char* const line = kFixed ? on_stack : new char[100];  // planted: temporary-allocations
    KEEP(*line);
    if (!kFixed) delete[] line;
  }
}

int main(int argc, char** argv) {
  return RunCases(argc, argv, 0,
                  {{"memory-leak", Leak<false>, Leak<true>},
                   {"memory-growth", Cache<kRequests>, Cache<4>},
                   {"memory-peak", Load<1>, Load<64>},
                   {"temporary-allocations", Format<false>, Format<true>}});
}
