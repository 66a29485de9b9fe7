// What the OTF2 library reads, as plain records.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace fg::otf2 {

/// Each comment lists the record's fields. Names, files and units are the ids of strings.
enum class Kind : std::uint32_t {
  // The definitions come first.
  kClock,         ///< Ticks in a second, the first tick, its date in nanoseconds or zero.
  kString,        ///< Id; and the text.
  kRegion,        ///< Id, name, file.
  kSourceLine,    ///< Id, file, line.
  kContext,       ///< Id, region, source line, parent or kNone.
  kGenerator,     ///< Id, name, whether it counts nanoseconds, period.
  kCounter,       ///< Id, name, unit, decimals or kNone if it is no whole count that only grows.
  kCounterInSet,  ///< Set, counter, whether it is read at each event.
  kGroup,         ///< Id, name.
  // Then each location, with its events. Their first field is the time.
  kLocation,      ///< Id, name, group, number of events.
  kEnter,         ///< Region.
  kLeave,         ///< Region.
  kEnterContext,  ///< Context.
  kLeaveContext,  ///< Context.
  kSample,        ///< Context, generator.
  kReading,       ///< Set, index in the set, value.
  kDamage,        ///< The text says why the rest of the location's events are missing.
  // These three are for ReadRecords itself.
  kFile,   ///< The text is the path of the file that is read from now on.
  kError,  ///< The text says why nothing more can be read.
  kEnd,
};

inline constexpr std::uint64_t kNone = UINT32_MAX;

struct Record {
  Kind kind{};
  std::uint32_t text_size = 0;
  std::array<std::uint64_t, 4> fields{};
};

using RecordHandler = std::function<void(const Record&, std::string_view text)>;

/// Reads the trace whose files' names start with `stem`. Throws Error, and what `handle` throws.
///
/// On damaged files the library prints, aborts, overruns its buffers or loops. So it runs in a
/// child process, which sends the records through a pipe.
void ReadRecords(const std::string& stem, const RecordHandler& handle);

}  // namespace fg::otf2
