#include "cli/record/native_sink.h"

#include <utility>

#include "sampler/clock.h"

namespace fg {
namespace {

constexpr std::chrono::milliseconds kSaveInterval{500};
/// Past this many nodes the tree starts anew. Stacks that come back are then written again.
constexpr std::size_t kMostStacksKept = 200'000;

}  // namespace

NativeSink::NativeSink(const ProfileSettings& settings, std::function<void(std::string_view)> save)
    : save_(std::move(save)), translator_(tables_, settings) {}

StackId NativeSink::InFile(StackId stack) const {
  return stack == kRootStack ? kRootStack : StackId{Index(stack) + stacks_forgotten_};
}

void NativeSink::Add(const UnwoundSample& sample) {
  Moment& tick = ticks_.emplace_back(translator_.Translate(sample, frames_));
  excerpt_.Add(tick.sample, frames_);
  tick.sample.stack = InFile(stacks_.Add(frames_));
  any_sample_ = true;
}

void NativeSink::WritePending() {
  // A writer expects rows to stay, but these must not pile up. So each lot has a writer of its own.
  Profile lot;
  std::swap(lot.activity, tables_.activity());
  Output bytes;
  NativeWriter lot_writer(bytes);
  bytes.Take();  // The file has its header.
  lot_writer.WriteTables(lot);

  writer_.WriteTables(tables_.profile());
  pending_bytes_.Write(bytes.Take());
  writer_.WriteInfo(tables_.info());

  std::vector<StackNode> fresh(
      stacks_.nodes().begin() + static_cast<std::ptrdiff_t>(stacks_written_),
      stacks_.nodes().end());
  for (StackNode& node : fresh) node.parent = InFile(node.parent);
  writer_.WriteStackNodes(fresh);
  if (stacks_.nodes().size() > kMostStacksKept) {
    stacks_forgotten_ += static_cast<std::uint32_t>(stacks_.nodes().size() - 1);
    stacks_ = StackTree();
  }
  stacks_written_ = stacks_.nodes().size();

  writer_.WriteTicks(ticks_);
  ticks_.clear();
}

void NativeSink::Checkpoint() {
  translator_.ExpireJitNames();
  const bool has_news = !ticks_.empty() || tables_.activity() != Activity();
  if (!any_sample_ || !has_news || MonotonicNow() < next_save_) return;
  WritePending();
  save_(pending_bytes_.Take());
  next_save_ = MonotonicNow() + kSaveInterval;
}

void NativeSink::Finish(const RecordingEnd& end) {
  if (!any_sample_) return;
  translator_.Finish(end);
  WritePending();
  writer_.Finish();
  save_(pending_bytes_.Take());
}

Profile NativeSink::TakeExcerpt() && {
  excerpt_.AddTo(tables_);
  return std::move(tables_).Finish();
}

}  // namespace fg
