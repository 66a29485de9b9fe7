// Loaded by memory.cc.

#include <cstddef>

extern "C" void leak_in_plugin(std::size_t bytes) {
  char* block = new char[bytes];
  asm volatile("" : : "r"(block) : "memory");
}
