#pragma once

#include <cstddef>
#include <cstdint>

// What both preloaded libraries ask of the system. Nothing here allocates or locks.
namespace fg::agent {

/// Maps the memory whose path is in the environment variable, and sets `size`. Null if this process
/// is not being recorded.
void* MapRecordersMemory(const char* variable, std::size_t least_size, std::size_t& size);

/// Reads the executable lines of the process's maps, as many as fit, and returns their size.
std::size_t ReadExecutableMaps(char* buffer, std::size_t room);

/// How many of `size` bytes at `from` can be read: a program may cut its stack into fibers, with
/// guard pages between them.
std::size_t ReadableBytes(std::uintptr_t from, std::size_t size);

/// Copies memory whose end is unknown, by letting the kernel find it. Returns the bytes copied.
std::size_t CopyWhileMapped(int own_pid, std::uintptr_t from, std::size_t most, char* to);

std::int64_t ReadClock(int clock);

}  // namespace fg::agent
