#include "sampler/runtimes/python_check.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace fg {
namespace {

using LoopWords = std::span<const std::uint64_t>;

// An instruction with its inline caches.
constexpr std::uint64_t kLongestInstruction = 32;

// `frame`, at the line that one of `words` points to. They point just past an instruction, or to
// the start of the bytecode, which tells no line.
std::optional<PythonFrame> AsWordsHaveIt(PythonFrame frame, LoopWords words) {
  std::uint64_t furthest = 0;
  for (const std::uint64_t word : words) {
    if (frame.instruction != 0 && word - frame.instruction <= kLongestInstruction &&
        frame.code->LineAt(word - 1) == frame.line) {
      return frame;
    }
    if (frame.code->Holds(word)) furthest = std::max(furthest, word);
  }
  if (furthest == 0) return std::nullopt;
  if (furthest != frame.code->start || frame.line == 0)
    frame.line = frame.code->LineAt(furthest - 1);
  return frame;
}

// `run` without the calls that were made after the sample.
std::optional<PythonRun> UpToSampledFrame(const PythonRun& run, LoopWords words) {
  for (std::size_t depth = run.size(); depth-- > 0;) {
    if (const std::optional<PythonFrame> frame = AsWordsHaveIt(run[depth], words)) {
      PythonRun kept(run.begin(), run.begin() + static_cast<std::ptrdiff_t>(depth));
      kept.push_back(*frame);
      return kept;
    }
  }
  return std::nullopt;
}

// A loop that has only just been called still has the registers of the one outside it.
const PythonCode* SampledCode(const PythonProcess& process, LoopWords words, LoopWords inherited) {
  const PythonCode* newest = nullptr;
  for (const std::uint64_t word : words) {
    const PythonCode* const code = process.CodeHolding(word);
    if (code == nullptr || (newest != nullptr && code->last_seen < newest->last_seen)) continue;
    if (std::ranges::count(inherited, word) == 0 || code->callers.contains(nullptr)) newest = code;
  }
  return newest;
}

// Finds the callers of a function that has returned since: one that is still in `run`, or else the
// only one that it has ever had. Where neither holds, the result starts with an unknown frame.
PythonRun WithKnownCallers(const PythonFrame& returned, const PythonRun& run) {
  constexpr std::size_t kMostRestored = 16;
  PythonRun path = {returned};
  while (path.size() <= kMostRestored) {
    const auto& callers = path.front().code->callers;
    for (auto frame = run.rbegin(); frame != run.rend(); ++frame) {
      const auto lines = callers.find(frame->code);
      if (lines == callers.end()) continue;
      // Of several calls, the last before the line that the caller has got to.
      const auto after = lines->second.upper_bound(frame->line);
      const std::uint32_t line =
          *std::prev(after == lines->second.begin() ? lines->second.end() : after);
      path.insert(path.begin(), {.code = frame->code, .line = line});
      path.insert(path.begin(), run.begin(), std::prev(frame.base()));
      return path;
    }
    if (callers.size() != 1) break;
    const auto& [caller, lines] = *callers.begin();
    if (caller == nullptr) return path;
    path.insert(path.begin(), {.code = caller, .line = *lines.begin()});
  }
  path.insert(path.begin(), PythonFrame{});
  return path;
}

// Some builds keep the pointer in a register that calls do not save, and around calls in a slot on
// the stack. The stacks that have not moved on show which slot that is.
void LearnSlot(PythonProcess& process, const LoopFrame& loop, const PythonRun& run) {
  if (run.empty() || !loop.scratch.empty()) return;
  std::vector<std::int64_t>& votes = process.slot_votes();
  votes.resize(std::max(votes.size(), loop.slots.size()));
  for (std::size_t slot = 0; slot < loop.slots.size(); ++slot) {
    if (loop.slots[slot] - run.back().instruction <= kLongestInstruction) ++votes[slot];
  }
}

// Where the registers tell nothing, puts the next best words in their place.
void ChooseWords(PythonProcess& process, LoopFrame& loop) {
  const auto is_code = [&](std::uint64_t word) { return process.CodeHolding(word) != nullptr; };
  if (std::ranges::any_of(loop.registers, is_code)) return;
  loop.registers.insert(loop.registers.end(), loop.scratch.begin(), loop.scratch.end());
  const std::vector<std::int64_t>& votes = process.slot_votes();
  const auto slot = static_cast<std::size_t>(std::ranges::max_element(votes) - votes.begin());
  if (loop.scratch.empty() && slot < std::min(votes.size(), loop.slots.size()) && votes[slot] > 2) {
    loop.registers.push_back(loop.slots[slot]);
  }
}

// How many runs lie beyond the end of a native stack that was cut.
std::size_t RunsBeyond(const ScriptStack& stack, std::span<const LoopFrame> loops) {
  const std::size_t count = stack.runs.size();
  const std::size_t likely = count - std::min(count, loops.size());
  if (loops.empty() || stack.is_exact) return likely;
  for (std::size_t distance = 0; distance < count; ++distance) {
    for (const std::size_t index : {likely + distance, likely - distance}) {
      if (index < count && UpToSampledFrame(stack.runs[index], loops.front().registers)) {
        return index;
      }
    }
  }
  return likely;
}

}  // namespace

CheckedStack CheckPythonStack(const ScriptStack& stack, std::vector<LoopFrame> loops,
                              bool is_whole) {
  for (LoopFrame& loop : loops) ChooseWords(*stack.process, loop);
  CheckedStack checked;
  const std::size_t beyond = is_whole ? 0 : RunsBeyond(stack, loops);
  for (std::size_t i = 0; i < beyond; ++i) {
    checked.outer.insert(checked.outer.end(), stack.runs[i].begin(), stack.runs[i].end());
  }
  const PythonRun none;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const LoopFrame& loop = loops[i];
    const PythonRun& run = beyond + i < stack.runs.size() ? stack.runs[beyond + i] : none;
    const LoopWords inherited = i > 0 ? LoopWords(loops[i - 1].registers) : LoopWords();
    const bool is_innermost = i + 1 == loops.size();
    LearnSlot(*stack.process, loop, run);
    std::optional<PythonRun> fitting;
    if (stack.is_exact && (!run.empty() || (is_innermost && i > 0))) {
      fitting = run;
    } else {
      fitting = UpToSampledFrame(run, loop.registers);
    }
    const PythonCode* const returned =
        fitting ? nullptr : SampledCode(*stack.process, loop.registers, inherited);
    if (returned != nullptr) {
      fitting = WithKnownCallers(*AsWordsHaveIt({.code = returned}, loop.registers), run);
      checked.agreement = std::max(checked.agreement, Agreement::kRestored);
    } else if (!fitting && !run.empty()) {
      // With nothing below that could land under the wrong function, a later moment is as good a
      // sample as this one.
      const bool is_harmless =
          is_innermost && !loop.calls_out && checked.agreement == Agreement::kAgreed;
      if (is_harmless || AsWordsHaveIt(run.back(), loop.slots)) fitting = run;
    }
    const PythonRun& found = checked.runs.emplace_back(fitting.value_or(PythonRun(1)));
    if (!found.empty() && found.front().code == nullptr) checked.agreement = Agreement::kDropped;
  }
  return checked;
}

}  // namespace fg
