#include "parsers/callgrind/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/text.h"
#include "model/edges_builder.h"
#include "model/schemas/callgrind_notes.h"
#include "model/units.h"

namespace fg::callgrind {
namespace {

/// A count may be negative in a difference, and cachegrind's tools write zero as a dot.
std::optional<std::int64_t> ParseCost(std::string_view word) {
  if (word == ".") return 0;
  return word.starts_with("0x") ? ParseNumber(word) : ParseInteger(word);
}

std::uint64_t MovePosition(std::uint64_t last, std::string_view word) {
  const bool up = ConsumePrefix(word, "+");
  const bool down = !up && ConsumePrefix(word, "-");
  const std::optional<std::uint64_t> number =
      word.starts_with("0x") ? ParseHex(word) : std::optional<std::uint64_t>(ParseNumber(word));
  if (!number) return last;
  return up ? last + *number : down ? last - *number : *number;
}

constexpr std::size_t kMostKeptPositions = 32;

std::vector<std::string_view> NamesOfPositions(std::string_view names) {
  return SplitWords(Trim(names).empty() ? "line" : names);
}

}  // namespace

Positions PositionsOf(std::string_view names, Detail detail) {
  Positions positions{.count = 0};
  for (const std::string_view name : NamesOfPositions(names)) {
    const bool is_kept =
        name == "line" ? detail.lines : detail.addresses && (name == "instr" || name == "addr");
    if (is_kept && positions.count < kMostKeptPositions) positions.kept |= 1U << positions.count;
    ++positions.count;
  }
  return positions;
}

Reader::Reader(std::string input_name, Detail detail, ProfileBuilder& out)
    : input_name_(std::move(input_name)), detail_(detail), out_(out), names_(out) {
  SetPositions("");
}

void Reader::Skip(std::string_view problem) {
  out_.Skip(ParseError(input_name_, {.line = line_number_}, problem));
}

void Reader::ReadLines(std::string_view lines) {
  while (!lines.empty()) {
    ++line_number_;
    ReadLine(TakeLine(lines));
  }
}

void Reader::ReadLine(std::string_view line) {
  ConsumePrefix(line, "\xEF\xBB\xBF");  // Files joined with cat keep their byte-order marks.
  line = TrimLeft(line);
  if (line.empty() || line.front() == '#') return;
  if (StartsPosition(line.front())) return ReadCostLine(line);
  if (call_.costs_follow) {
    Skip("the costs of the call before this line are missing");
    call_.Forget();
  }
  if (line.starts_with("==== NEW PROFILING FILE")) return;  // Xdebug appends runs so.

  const std::size_t size = std::ranges::find_if_not(line, IsLetter) - line.begin();
  const std::string_view key = line.substr(0, size);
  std::string_view value = line.substr(size);
  if (ConsumePrefix(value, "=") && ReadSpecification(key, value)) return;
  if (line.substr(size).starts_with(':') && ReadHeader(key, Trim(value.substr(1)))) return;
  Skip(fmt::format("{} is no line of a callgrind file", Excerpt(line)));
}

bool Reader::ReadSpecification(std::string_view key, std::string_view value) {
  if (key == "calls") {
    ReadCall(value);
  } else if (key == "cfn") {
    call_.name = Function(value);
  } else if (key == "cfi" || key == "cfl") {
    call_.file = names_.File(value);
  } else if (key == "cob") {
    call_.object = names_.Object(value);
  } else if (key == "fn") {
    EnterFunction(Function(value));
  } else if (key == "fl" || key == "fi" || key == "fe") {
    SetFile(names_.File(value));
    if (key == "fl") function_file_ = file_;
  } else if (key == "ob") {
    object_ = names_.Object(value);
  } else if (key == "jfi") {
    names_.File(value);  // Jumps are not kept, but they define names.
  } else if (key == "jfn") {
    Function(value);
  } else {
    return key == "jump" || key == "jcnd" || key == "frfn" || key == "rec";
  }
  return true;
}

bool Reader::ReadHeader(std::string_view key, std::string_view value) {
  if (key == "events") {
    FlushSelfCosts();
    events_.SetColumns(value);
  } else if (key == "event") {
    events_.Describe(value);
  } else if (key == "positions") {
    SetPositions(value);
  } else if (key == "totals") {
    CheckTotal(value);
  } else if (key == "desc") {
    counts_calls_ &= value != kCallsNotCounted;
    out_.info().estimated |= value == kCallCostsEstimated;
  } else if (key == "cmd") {
    out_.info().command = value;
  } else if (key == "creator") {
    creator_ = value;
    counts_calls_ = true;
    names_.set_has_contexts(value.starts_with("callgrind-"));
  }
  return !key.empty();  // The format allows any other key.
}

void Reader::SetPositions(std::string_view names) {
  using Kind = Subposition::Kind;
  layout_ = PositionsOf(names, detail_);
  positions_.clear();
  for (std::uint32_t kept = layout_.kept; const std::string_view name : NamesOfPositions(names)) {
    const Kind kind = name == "line" ? Kind::kLine : Kind::kInstruction;
    positions_.push_back({(kept & 1) != 0 ? kind : Kind::kUnkept});
    kept >>= 1;
  }
}

void Reader::CheckTotal(std::string_view totals) {
  FlushSelfCosts();
  const std::optional<std::int64_t> stated = ParseCost(TakeWord(totals));
  if (stated && unchecked_total_ && *stated != *unchecked_total_) {
    out_.Report(DiagnosticCode::kTotalMismatch,
                fmt::format("{}:{}: the file states a total of {}, but its costs add up to {}",
                            input_name_, line_number_, *stated, *unchecked_total_),
                1, {.line = line_number_});
  }
  unchecked_total_.reset();
}

Names::FunctionName Reader::Function(std::string_view text) {
  if (const auto name = names_.Function(text); name != Names::kNoName) return name;
  Skip(fmt::format("the function {} is used before it is given a name", Excerpt(text)));
  return names_.UnknownFunction();
}

void Reader::SetFile(FileId file) {
  file_ = file;
  file_is_unused_ = true;
}

void Reader::EnterFunction(Names::FunctionName function) {
  FlushSelfCosts();
  // Some converters name a function's file with "fi=". Otherwise inlining ends with the function.
  if (file_is_unused_) function_file_ = file_;
  file_ = function_file_;
  function_ = function;
  node_.reset();
  call_.Forget();
}

const Names::Node& Reader::Caller() {
  if (!node_) {
    if (events_.columns() == 0) {
      throw ParseError(input_name_, {.line = line_number_},
                       "costs come before any \"events:\" line; the start of the file is missing, "
                       "or this is no callgrind file");
    }
    events_.Metrics(creator_, out_);
    node_ = names_.NodeOf(function_ ? *function_ : names_.UnknownFunction(), object_,
                          function_file_, true);
  }
  file_is_unused_ = false;
  return *node_;
}

void Reader::ReadCall(std::string_view value) {
  call_.count = ParseNumber(TakeWord(value));
  call_.costs_follow = true;
  if (!call_.count) Skip("this call has no count");
}

bool Reader::ReadPositions(std::string_view& line) {
  for (Subposition& position : positions_) {
    const std::string_view word = TakeWord(line);
    if (word.empty() || !StartsPosition(word.front())) return false;
    if (position.kind != Subposition::Kind::kUnkept)
      position.value = MovePosition(position.value, word);
  }
  return true;
}

bool Reader::ReadCosts(std::string_view line) {
  costs_.clear();
  for (std::string_view word = TakeWord(line); !word.empty(); word = TakeWord(line)) {
    const std::optional<std::int64_t> cost = ParseCost(word);
    if (!cost) return false;
    costs_.push_back(*cost);
  }
  return true;
}

void Reader::ReadCostLine(std::string_view line) {
  std::string_view rest = line;
  if (!ReadPositions(rest) || !ReadCosts(rest)) {
    Skip(fmt::format("{} is no line of positions and whole costs", Excerpt(line)));
    if (call_.costs_follow) call_.Forget();
    return;
  }
  Caller();
  if (costs_.size() > events_.columns()) {
    Skip(fmt::format("this line has {} costs, but the header lists {} events", costs_.size(),
                     events_.columns()));
    if (call_.costs_follow) call_.Forget();
  } else if (call_.costs_follow) {
    AddCallCosts();
    AddFrameCosts(&EdgesBuilder::AddCallSiteCost);
  } else {
    AddToSelfCosts(costs_);
    AddFrameCosts(&EdgesBuilder::AddFrameCost);
  }
}

bool Reader::TakeReference(CostBlocks::Kind kind, std::uint64_t number) {
  using Kind = CostBlocks::Kind;
  if (kind == Kind::kCallee || kind == Kind::kFunction) {
    const Names::FunctionName name = names_.Function(number);
    if (name == Names::kNoName) return false;
    if (kind == Kind::kFunction) {
      EnterFunction(name);
    } else {
      call_.name = name;
    }
  } else if (kind == Kind::kCalleeFile) {
    call_.file = names_.File(number);
  } else if (kind == Kind::kCalleeObject) {
    call_.object = names_.Object(number);
  } else if (kind == Kind::kObject) {
    object_ = names_.Object(number);
  } else {
    SetFile(names_.File(number));
    if (kind == Kind::kFunctionFile) function_file_ = file_;
  }
  ++line_number_;
  return true;
}

bool Reader::TakeBlock(const CostBlocks& blocks, const CostBlocks::Block& block) {
  if (call_.costs_follow) return false;
  if (block.kind > CostBlocks::Kind::kCall) return TakeReference(block.kind, block.number);
  if (events_.columns() == 0 || block.columns > events_.columns()) return false;
  Caller();
  line_number_ += block.lines;
  const std::span<const std::int64_t> sums = blocks.Sums(block);
  const bool is_call = block.kind == CostBlocks::Kind::kCall;
  if (is_call || KeepsPlaces()) costs_.assign(sums.begin(), sums.end());
  if (is_call) {
    call_.count = block.number;
    AddCallCosts();
  } else {
    AddToSelfCosts(sums);
  }
  if (!KeepsPlaces()) return true;
  for (const Move* move = blocks.Moves(block); Subposition & position : positions_) {
    if (position.kind != Subposition::Kind::kUnkept) position.value = move++->From(position.value);
  }
  AddFrameCosts(is_call ? &EdgesBuilder::AddCallSiteCost : &EdgesBuilder::AddFrameCost);
  return true;
}

void Reader::AddToSelfCosts(std::span<const std::int64_t> costs) {
  self_costs_.resize(events_.columns());
  for (std::size_t i = 0; i < costs.size(); ++i) Accumulate(self_costs_[i], costs[i]);
}

void Reader::FlushSelfCosts() {
  if (self_costs_.empty()) return;
  unchecked_total_ = CheckedAdd(unchecked_total_.value_or(0), self_costs_.front());
  const std::span<const MetricId> metrics = events_.Metrics(creator_, out_);
  events_.Derive(self_costs_);
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    out_.edges().AddSelfCost(node_->id, metrics[i], self_costs_[i]);
  }
  self_costs_.clear();
}

void Reader::AddCallCosts() {
  if (call_.name) {
    last_callee_ = names_.NodeOf(*call_.name, call_.object.value_or(object_),
                                 call_.file.value_or(file_), false);
  }
  const bool is_counted = counts_calls_ && call_.count;
  const std::int64_t count = call_.count.value_or(0);
  call_.Forget();
  if (!last_callee_) return Skip("no \"cfn=\" line says which function is called");

  EdgesBuilder& edges = out_.edges();
  const CallId id = is_counted ? edges.AddCall(node_->id, last_callee_->id, count)
                               : edges.AddCall(node_->id, last_callee_->id, std::nullopt);
  const std::span<const MetricId> metrics = events_.Metrics(creator_, out_);
  costs_.resize(events_.columns());
  events_.Derive(costs_);
  for (std::size_t i = 0; i < metrics.size(); ++i) edges.AddCallCost(id, metrics[i], costs_[i]);
  if (!called_at_a_cost_.has(last_callee_->function)) {
    called_at_a_cost_.resize(2 * out_.profile().functions.size());
  }
  if (costs_.front() != 0) called_at_a_cost_[last_callee_->function] = true;
}

FrameId Reader::CurrentFrame() {
  Frame frame{.function = node_->function};
  for (const Subposition& position : positions_) {
    if (position.kind == Subposition::Kind::kLine) {
      frame.file = file_;
      frame.line = position.value <= UINT32_MAX ? static_cast<std::uint32_t>(position.value) : 0;
    } else if (position.kind == Subposition::Kind::kInstruction) {
      frame.address_kind = AddressKind::kLinked;
      frame.address = position.value;
    }
  }
  return out_.AddFrame(frame);
}

void Reader::AddFrameCosts(void (EdgesBuilder::*add)(FrameId, MetricId, std::int64_t)) {
  if (!KeepsPlaces() || costs_.empty()) return;
  const FrameId id = CurrentFrame();
  const std::span<const MetricId> metrics = events_.Metrics(creator_, out_);
  costs_.resize(events_.columns());
  events_.Derive(costs_);
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    if (costs_[i] != 0) (out_.edges().*add)(id, metrics[i], costs_[i]);
  }
}

void Reader::NoteUndescribed(std::span<const FunctionId> callees) {
  const auto has_cost = [&](FunctionId callee) {
    return called_at_a_cost_.has(callee) && called_at_a_cost_[callee];
  };
  const auto first = std::ranges::find_if(callees, has_cost);
  if (first == callees.end()) return;
  out_.Report(
      DiagnosticCode::kTotalMismatch,
      fmt::format(
          "{}: the total leaves out the cost of calls to {} with no \"fn=\" block, such as {}",
          input_name_, Plural(std::ranges::count_if(callees, has_cost), "function"),
          Excerpt(out_.profile().functions[*first].name)));
}

void Reader::Finish() {
  FlushSelfCosts();
  if (call_.costs_follow) {
    Skip("the file ends within a call, so it is cut short");
  } else if (unchecked_total_ && (creator_.starts_with("callgrind-") || creator_ == kOwnCreator)) {
    Skip("the file ends before its \"totals:\" line, so it is cut short and the rest is missing");
  }
  NoteUndescribed(names_.ResolveCallees());
}

}  // namespace fg::callgrind
