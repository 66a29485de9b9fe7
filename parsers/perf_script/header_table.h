#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "model/builder.h"
#include "parsers/perf_script/header_line.h"

namespace fg::perf_script {

/// What one header line means. Its ids are those of the HeaderTable that parsed it.
struct ParsedHeader {
  ThreadId thread{};
  MetricId metric{};
  What what;
};

/// One thread's own tables of threads and events; see FrameTable.
class HeaderTable {
 public:
  HeaderTable();
  ~HeaderTable();

  /// The result lasts until the next call.
  const ParsedHeader& Add(const HeaderParts& parts);

  /// Must be called before the text given to Add goes away.
  void ForgetText();

  std::optional<std::int64_t> TidOf(ThreadId thread) const;

  ThreadId Export(ThreadId thread, ProfileBuilder& out);
  MetricId Export(MetricId metric, ProfileBuilder& out);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg::perf_script
