#include "parsers/heap/heaptrack_traces.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "parsers/common/places.h"
#include "symbols/elf/file_age.h"

namespace fg {

HeaptrackTraces::HeaptrackTraces(const ParseOptions& options, std::int64_t written_at,
                                 ProfileBuilder& out)
    : options_(options),
      written_at_(written_at),
      out_(out),
      modules_(SymbolPathsOf(options)),
      named_(options, out) {}

bool HeaptrackTraces::AddInstruction(std::span<const std::uint64_t> numbers) {
  std::vector<FrameId>& frames = instructions_.emplace_back();
  bool is_sound = numbers.size() >= 2;
  const auto text = [&](std::size_t i) -> std::string_view {
    if (i >= numbers.size()) return {};
    if (numbers[i] < strings_.size()) return strings_[numbers[i]];
    is_sound = false;
    return {};
  };
  for (std::size_t i = 2; i == 2 || i < numbers.size(); i += 3) {
    const Place place{
        .name = text(i),
        .module = text(1),
        .file = text(i + 1),
        .line = i + 2 < numbers.size() ? static_cast<std::uint32_t>(numbers[i + 2]) : 0,
        .inlined = i + 3 < numbers.size(),
        .file_of_line_only = true};
    PushFrame(frames, AddPlace(place, options_.detail, out_));
  }
  std::ranges::reverse(frames);
  return is_sound;
}

bool HeaptrackTraces::AddModule(std::string_view path, std::span<const std::uint64_t> numbers) {
  is_raw_ = true;
  if (numbers.size() < 3 || numbers.size() % 2 == 0) return false;
  const std::uint64_t base = numbers.front();
  mapped_[base + numbers[numbers.size() - 2] + numbers.back()] = {
      .start = base + numbers[1],
      .base = base,
      .path = path == "x" ? program_ : std::string(path),
      .layout = {numbers.begin() + 1, numbers.end()}};
  return true;
}

/// There is no build id, but few changes to a program leave its code at the same size.
bool HeaptrackTraces::IsTheRecordedFile(const Mapped& mapped) {
  const auto [verdict, is_new] = verdicts_.try_emplace(mapped.module, true);
  const ObjectFile* object = mapped.module->object();
  if (!is_new || object == nullptr) return verdict->second;
  const bool fits = std::ranges::all_of(object->segments(), [&](const Segment& segment) {
    const std::array recorded{segment.address, segment.size};
    const std::vector<std::uint64_t>& all = mapped.layout;
    return !segment.executable ||
           std::search(all.begin(), all.end(), recorded.begin(), recorded.end()) != all.end();
  });
  if (!fits) {
    out_.AddModule({.path = mapped.path, .unreadable = true});
    out_.Report(DiagnosticCode::kUnusableBinary,
                UnusableBinaryNote(fmt::format("{} is not the binary that was recorded, or was "
                                               "rebuilt since (its code has another size)",
                                               object->path())));
  } else if (ChangedAfter(object->path(), written_at_)) {
    out_.Report(DiagnosticCode::kUncheckedBinary, NewerBinaryWarning(object->path()));
  }
  return verdict->second = fits;
}

std::vector<FrameId> HeaptrackTraces::NameAddress(std::uint64_t address) {
  const auto above = mapped_.upper_bound(address);
  if (above == mapped_.end() || address < above->second.start) return {AddPlace({}, {}, out_)};
  Mapped& mapped = above->second;
  if (mapped.module == nullptr) {
    const bool is_replaced =
        !options_.binary.empty() && mapped.path == program_ && !Contains(options_.binary, ".so");
    mapped.module = modules_.Get({.path = is_replaced ? options_.binary : mapped.path});
  }
  if (!IsTheRecordedFile(mapped)) return {AddPlace({.module = mapped.path}, {}, out_)};
  const std::uint64_t linked = address - mapped.base;
  const ObjectFile* object = mapped.module->object();
  const std::span<const FrameId> frames =
      named_.At({mapped.module,
                 object != nullptr ? object->OffsetOfAddress(linked).value_or(linked) : linked});
  return {frames.begin(), frames.end()};
}

bool HeaptrackTraces::AddTrace(std::span<const std::uint64_t> numbers) {
  const bool is_sound = numbers.size() == 2 && numbers[1] < traces_.size() &&
                        (is_raw_ || numbers[0] < instructions_.size());
  if (!is_sound) {
    traces_.emplace_back();
  } else if (is_raw_) {
    traces_.push_back({instructions_.size(), numbers[1]});
    instructions_.push_back(NameAddress(numbers[0]));
  } else {
    traces_.push_back({numbers[0], numbers[1]});
  }
  return is_sound;
}

void HeaptrackTraces::FramesOf(std::size_t trace, std::vector<FrameId>& frames) {
  frames.clear();
  for (std::size_t depth = 0; trace != 0; trace = traces_[trace].parent) {
    const std::vector<FrameId>& own = instructions_[traces_[trace].instruction];
    frames.insert(frames.end(), own.rbegin(), own.rend());
    CheckStackDepth(std::max(++depth, frames.size()));
  }
  std::ranges::reverse(frames);
}

}  // namespace fg
