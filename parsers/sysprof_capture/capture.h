// What a capture holds, before its addresses have names. Those come at its end.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fgkit/parser.h"
#include "parsers/sysprof_capture/heap_replay.h"
#include "symbols/process/address_space.h"

namespace fg::syscap {

struct Capture {
  struct Process {
    std::string command;
    std::int32_t parent = -1;
    std::vector<MappedRegion> maps;
  };

  /// A thread and a stack at which it was seen.
  struct Trace {
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    bool allocates = false;
    std::string addresses;  ///< Eight bytes each, from the leaf on, among perf's context markers.
    std::int64_t samples = 0;
  };

  struct TimedSample {
    std::size_t trace = 0;
    std::int64_t time = 0;
  };

  struct Mark {
    std::int32_t pid = 0;
    std::int64_t time = 0;
    std::int64_t duration = 0;
    std::string group;
    std::string name;
    std::string message;  ///< Kept only with Detail::timeline.
  };

  bool big_endian = false;
  std::map<std::int32_t, Process> processes;
  std::vector<Trace> traces;
  std::vector<TimedSample> timeline;  ///< Kept only with Detail::timeline.
  std::vector<HeapUse> heap;          ///< Of each trace, up to the last that allocates.
  std::vector<Mark> marks;
  std::map<std::uint64_t, std::string> jit_names;
  /// The files that Sysprof embeds, as they are stored; empty if absent.
  std::string symbols;
  std::string kallsyms;
};

/// Throws ParseError unless the input starts with a capture's header.
Capture ReadCapture(Input& input, const Detail& detail, ProfileBuilder& out);

}  // namespace fg::syscap
