#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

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

  /// The id in `out` of a thread or metric.
  template <typename Id>
  Id Export(Id own, ProfileBuilder& out) {
    auto& exported = std::get<Table<Id, std::optional<Id>>>(exported_);
    if (!exported.has(own)) exported.resize(Index(own) + 1);
    if (!exported[own]) exported[own] = CopyTo(own, out);
    return *exported[own];
  }

 private:
  ThreadId CopyTo(ThreadId thread, ProfileBuilder& out) const;
  MetricId CopyTo(MetricId metric, ProfileBuilder& out) const;

  std::tuple<Table<ThreadId, std::optional<ThreadId>>, Table<MetricId, std::optional<MetricId>>>
      exported_;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg::perf_script
