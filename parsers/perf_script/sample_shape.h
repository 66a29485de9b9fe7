#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "fgkit/parser.h"
#include "parsers/perf_script/header_line.h"

namespace fg::perf_script {

/// How a file's samples start, judged once from its head. With this, whether a line starts a sample
/// depends on that line alone, so the file can be cut there and read in parallel.
class SampleShape {
 public:
  explicit SampleShape(std::string_view head);

  /// How sure it is that the head is perf script at all.
  Confidence confidence() const { return confidence_; }

  /// Samples have no header, and blank lines part them: -F ip,sym.
  bool headerless() const { return headers_ == Headers::kNone; }

  /// Some samples have call chains, and their frames end with a module.
  bool has_modules() const { return has_modules_; }

  /// What cannot be told from these fields, and the cure; usually empty.
  std::string_view ambiguity() const { return ambiguity_; }

  std::optional<HeaderParts> SplitHeader(std::string_view line) const;

  /// See ChunkPlan.
  std::size_t LastSampleStart(std::string_view text) const;

 private:
  /// The most telling field that headers have.
  enum class Headers { kTime, kEvent, kFrame, kBare, kNone };

  Headers headers_ = Headers::kTime;
  Confidence confidence_ = Confidence::kNo;
  bool has_modules_ = false;
  bool payload_headers_ = false;  ///< Bare headers start with a field such as addr or weight.
  std::string_view ambiguity_;
};

/// Whether perf itself wrote this line to standard error, which `2>&1` mixes in.
bool IsPerfMessage(std::string_view line);

}  // namespace fg::perf_script
