#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/builder.h"
#include "parsers/callgrind/cost_blocks.h"
#include "parsers/callgrind/events.h"
#include "parsers/callgrind/names.h"

namespace fg::callgrind {

/// For the value of a "positions:" line.
Positions PositionsOf(std::string_view names, Detail detail);

/// Reads a file's lines in order, into Edges.
class Reader {
 public:
  Reader(std::string input_name, Detail detail, ProfileBuilder& out);

  /// Takes whole lines.
  void ReadLines(std::string_view lines);

  /// Takes a block in place of its lines. False if they must be read one by one.
  bool TakeBlock(const CostBlocks& blocks, const CostBlocks::Block& block);

  /// Prepares for a block that comes soon.
  [[gnu::always_inline]] void Expect(const CostBlocks::Block& block) const {
    if (block.kind == CostBlocks::Kind::kCallee) names_.Prefetch(block.number);
  }

  void Finish();

  Positions positions() const { return layout_; }
  std::uint64_t lines_read() const { return line_number_; }

 private:
  struct Subposition {
    enum class Kind : std::uint8_t { kLine, kInstruction, kUnkept };
    Kind kind = Kind::kUnkept;
    std::uint64_t value = 0;
  };

  /// What the lines since the last call have said about the next one.
  struct Call {
    std::optional<ModuleId> object;
    std::optional<FileId> file;
    std::optional<Names::FunctionName> name;
    std::optional<std::int64_t> count;
    bool costs_follow = false;

    /// Field by field: GCC's copy of an empty one stalls the processor.
    void Forget() {
      object.reset();
      file.reset();
      name.reset();
      count.reset();
      costs_follow = false;
    }
  };

  void ReadLine(std::string_view line);
  bool ReadSpecification(std::string_view key, std::string_view value);
  bool ReadHeader(std::string_view key, std::string_view value);
  void ReadCall(std::string_view value);
  void ReadCostLine(std::string_view line);
  bool ReadPositions(std::string_view& line);
  bool ReadCosts(std::string_view line);
  void SetPositions(std::string_view names);
  bool TakeReference(CostBlocks::Kind kind, std::uint64_t number);
  void SetFile(FileId file);
  void EnterFunction(Names::FunctionName function);
  void CheckTotal(std::string_view totals);

  Names::FunctionName Function(std::string_view text);
  const Names::Node& Caller();
  void AddCallCosts();
  FrameId CurrentFrame();
  void AddFrameCosts(void (EdgesBuilder::*add)(FrameId, MetricId, std::int64_t));
  bool KeepsPlaces() const { return detail_.lines || detail_.addresses; }
  void AddToSelfCosts(std::span<const std::int64_t> costs);
  void FlushSelfCosts();
  void NoteUndescribed(std::span<const FunctionId> callees);
  void Skip(std::string_view problem);

  std::string input_name_;
  Detail detail_;
  ProfileBuilder& out_;
  Names names_;
  Events events_;
  std::uint64_t line_number_ = 0;
  std::string creator_;
  bool counts_calls_ = true;
  std::vector<Subposition> positions_;
  Positions layout_;

  ModuleId object_ = kNoModule;
  FileId file_ = kNoFile;  // Of the lines that follow, which may be inlined.
  FileId function_file_ = kNoFile;
  bool file_is_unused_ = false;  // No cost line has come since it was set.
  std::optional<Names::FunctionName> function_;
  std::optional<Names::Node> node_;  // Of that function, once it has a cost.
  Call call_;
  std::optional<Names::Node> last_callee_;
  Table<FunctionId, bool> called_at_a_cost_;

  std::vector<std::int64_t> costs_;              // Of the line being read.
  std::vector<std::int64_t> self_costs_;         // Of `node_`, not yet in the profile.
  std::optional<std::int64_t> unchecked_total_;  // Of the first event, since the last "totals:".
};

}  // namespace fg::callgrind
