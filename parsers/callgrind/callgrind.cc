#include "parsers/callgrind/callgrind.h"

#include <atomic>
#include <memory>

#include "base/chunk_pipeline.h"
#include "base/text.h"
#include "parsers/callgrind/cost_blocks.h"
#include "parsers/callgrind/reader.h"

namespace fg {
namespace {

/// Most lines are plain costs, and a block of them can be summed without knowing whose they are.
/// That is done side by side; all other lines go to the one reader, in order.
class Worker : public ChunkWorker {
 public:
  Worker(callgrind::Reader& reader, std::atomic<callgrind::Positions>& positions)
      : reader_(reader), positions_(positions) {}

  void Scan(std::string_view chunk) override {
    assumed_positions_ = positions_;
    blocks_.Scan(chunk, assumed_positions_);
    chunk_ = chunk;
  }

  std::uint64_t Commit(std::uint64_t first_line) override {
    const char* unread = chunk_.data();
    const std::span<const callgrind::CostBlocks::Block> blocks = blocks_.blocks();
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      constexpr std::size_t kLookAhead = 16;
      if (i + kLookAhead < blocks.size()) reader_.Expect(blocks[i + kLookAhead]);
      const callgrind::CostBlocks::Block& block = blocks[i];
      if (unread != block.text.data()) reader_.ReadLines({unread, block.text.data()});
      const bool taken =
          reader_.positions() == assumed_positions_ && reader_.TakeBlock(blocks_, block);
      unread = block.text.data() + (taken ? block.text.size() : 0);
    }
    reader_.ReadLines({unread, chunk_.data() + chunk_.size()});
    positions_ = reader_.positions();
    return reader_.lines_read() + 1 - first_line;
  }

 private:
  callgrind::Reader& reader_;
  std::atomic<callgrind::Positions>& positions_;  // As of the last chunk that was committed.
  callgrind::Positions assumed_positions_;
  std::string_view chunk_;
  callgrind::CostBlocks blocks_;
};

/// Only a guess, by which the first chunks are scanned before the reader has seen the header.
std::string_view ExpectedPositions(std::string_view head) {
  constexpr std::string_view kKey = "\npositions:";
  const std::size_t key = head.find(kKey);
  if (key == std::string_view::npos) return {};
  head.remove_prefix(key + kKey.size());
  return TakeLine(head);
}

}  // namespace

Confidence SniffCallgrind(std::string_view head) {
  bool has_events = false;
  bool has_header = false;
  bool has_function = false;
  while (!head.empty()) {
    const std::string_view line = Trim(TakeLine(head));
    if (line == "# callgrind format") return Confidence::kCertain;
    has_events |= line.starts_with("events:");
    has_header |= line.starts_with("positions:") || line.starts_with("creator:");
    has_function |= line.starts_with("fn=") || line.starts_with("fl=");
    if (has_events && (has_header || has_function)) return Confidence::kCertain;
  }
  return has_function || has_events ? Confidence::kPossible : Confidence::kNo;
}

void ParseCallgrind(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  callgrind::Reader reader(input.name(), options.detail, out);
  std::atomic<callgrind::Positions> positions =
      callgrind::PositionsOf(ExpectedPositions(input.Peek(kSniffBytes)), options.detail);
  ProcessChunks(input, {.jobs = options.jobs,
                        .chunk_bytes = std::size_t{256} << 10,
                        .last_record_start = [](std::string_view lines) { return lines.size(); },
                        .make_worker = [&] { return std::make_unique<Worker>(reader, positions); },
                        .has_light_workers = true});
  reader.Finish();
}

}  // namespace fg
