#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/builder.h"
#include "parsers/firefox/document.h"
#include "parsers/firefox/stacks.h"

namespace fg::firefox {

/// The file's times are milliseconds, and ours are nanoseconds.
inline constexpr int kTimeDecimals = 6;

/// What the threads of one process have in common.
struct ThreadContext {
  std::string_view input_name;
  bool timeline = false;
  std::span<const std::string> categories;
  std::span<const std::string> shared_strings;
  std::string_view cpu_unit;    ///< Of the column threadCPUDelta.
  bool has_clock = true;        ///< A profile of a file's size has offsets for times.
  std::int64_t time_shift = 0;  ///< From the process's times to the document's.
};

/// Adds a thread's samples, allocations and marks. Returns how many of them have no stack.
std::int64_t AddThreadCosts(const ThreadPart& thread, StackRows& stacks,
                            const ThreadContext& context, ProfileBuilder& out);

}  // namespace fg::firefox
