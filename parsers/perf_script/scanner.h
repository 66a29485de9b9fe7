#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/line_batches.h"
#include "model/profile.h"
#include "parsers/perf_script/frame_table.h"
#include "parsers/perf_script/header_table.h"
#include "parsers/perf_script/line_cache.h"
#include "parsers/perf_script/recent_headers.h"
#include "parsers/perf_script/sample_shape.h"

namespace fg::perf_script {

/// All that one chunk holds, in the ids of the scanner's own tables.
struct ScannedChunk {
  struct Record {
    std::uint32_t first_frame = 0;  ///< Index in `frames`.
    std::uint32_t depth = 0;
    ThreadId thread{};
    MetricId metric{};
    bool cut = false;
    std::int64_t weight = 1;
    std::string_view time;
  };

  /// Something to tell the user.
  struct Remark {
    enum class Kind { kDamage, kPerfMessage, kJoinedAcrossBlank, kTooDeep };
    Kind kind;
    std::uint32_t line;        ///< Counted from the chunk's first, which is zero.
    std::string_view problem;  ///< For kDamage.
    std::string_view text;     ///< The line.
  };

  std::vector<Record> records;
  std::vector<FrameId> frames;  ///< Each record's, from the leaf up. They are translated.
  std::vector<Remark> remarks;
  std::vector<Record> switches_in;  ///< From --show-switch-events; each has a thread and a time.
  std::string_view text;
  std::string_view command;  ///< From perf's --header.
  std::int64_t lost = 0;
  std::uint32_t lines = 0;
};

/// Turns chunks of text into samples. It shares nothing, so one runs on each thread.
class Scanner {
 public:
  Scanner(const SampleShape& shape, Detail detail, std::size_t cache_bytes)
      : shape_(shape), frames_(detail), cache_(cache_bytes) {}

  /// `unfinished` says that the input stopped within the chunk's last line.
  /// The result points into `text`, and lasts until the next call.
  ScannedChunk& Scan(std::string_view text, bool unfinished);

  FrameTable& frames() { return frames_; }
  HeaderTable& headers() { return headers_; }

 private:
  enum class State {
    kBetweenSamples,  ///< Frames here have no header.
    kInSample,
    kAfterBlank,  ///< In a sample that a blank line seems to have ended.
    kIgnoring,    ///< Until the next header, after a side record or damage that was reported.
  };

  struct Header {
    ScannedChunk::Record record;
    /// The frame on its own line, which counts if no call chain follows.
    std::optional<ParsedFrame> frame;
  };

  /// Takes frames up to the first that is not known, and returns how many.
  std::size_t AddKnownFrames(const ParsedFrame* known);
  void AddFrame(ParsedFrame frame);
  bool HasFrames() const { return frame_count_ != first_frame_; }
  bool StartIfLikeRecentHeader(std::string_view line);
  void ScanLine(std::string_view line);
  void ScanOtherLine(std::string_view line);
  ParsedFrame FindOrParseFrame(std::string_view line);
  void AddFrameOutOfPlace(const ParsedFrame& frame, std::string_view line);
  void StartSample(const HeaderParts& parts, std::string_view line);
  void EndSample();
  void ResolveFrames(ScannedChunk::Record& record);
  void DropIfUnfinished(std::string_view text);
  void Report(ScannedChunk::Remark::Kind kind, std::string_view line,
              std::string_view problem = {});

  const SampleShape& shape_;
  FrameTable frames_;
  HeaderTable headers_;
  LineCache cache_;
  ScannedChunk chunk_;
  std::uint64_t line_hash_ = 0;

  State state_ = State::kBetweenSamples;
  Header header_;
  std::string_view time_;
  RecentHeaders<Header> recent_headers_;
  /// The first `frame_count_` are the chunk's. From `first_frame_` on they are of the open sample.
  std::vector<ParsedFrame> stacks_;
  std::size_t first_frame_ = 0;
  std::size_t frame_count_ = 0;
  bool all_plain_ = true;  ///< Each line of that sample is one frame and no more.
  std::vector<FrameId> resolved_;
  /// Set after a line that was not understood where a header should be.
  bool header_damaged_ = false;
};

}  // namespace fg::perf_script
