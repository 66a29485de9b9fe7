#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "sampler/shared_mapping.h"
#include "sampler/target.h"

// How a library of ours gets into a command, and talks to us. Constructors throw Unavailable.
namespace fg {

inline constexpr std::string_view kAgentLibrary = "libfgkit-agent.so";
inline constexpr std::string_view kHeapLibrary = "libfgkit-heap.so";

class PreloadedLibrary {
 public:
  /// One of the names above.
  explicit PreloadedLibrary(std::string_view name);

  /// Among those that the user preloads.
  enum class Place : std::uint8_t { kFirst, kLast };
  Environment environment(Place place) const;

 private:
  std::string path_;
  Descriptor file_;
};

/// Zeros that any process of the command can map.
class SharedMemory {
 public:
  SharedMemory(const char* name, std::size_t size);

  std::byte* start() const { return mapping_.get(); }
  std::string path() const;

 private:
  Descriptor file_;
  SharedMapping mapping_;
};

/// Adds `more` to `environment`. If both preload libraries, those of `more` come later.
void MergeEnvironments(Environment& environment, Environment more);

}  // namespace fg
