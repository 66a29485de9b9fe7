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

// A module's body runs once and is freed, so a word that points there is about what took its place.
const PythonCode* FunctionHolding(const PythonProcess& process, std::uint64_t word) {
  const PythonCode* const code = process.CodeHolding(word);
  return code != nullptr && code->name != "<module>" ? code : nullptr;
}

bool CallsItself(const PythonCode& code) {
  return std::ranges::count(code.contexts, &code, &PythonCode::Context::outside) > 0;
}

// A loop that has only just been called still has the registers of the one outside it.
const PythonCode* SampledCode(const PythonProcess& process, LoopWords words, LoopWords inherited) {
  const PythonCode* newest = nullptr;
  for (const std::uint64_t word : words) {
    const PythonCode* const code = FunctionHolding(process, word);
    if (code == nullptr || (newest != nullptr && code->last_seen < newest->last_seen)) continue;
    if (std::ranges::count(inherited, word) == 0 || CallsItself(*code)) newest = code;
  }
  return newest;
}

// The frames of `context`, outermost first, with `line` in the last.
PythonRun RunOf(const PythonCode::Context* context, std::uint32_t line) {
  PythonRun run;
  for (; context != nullptr; line = context->caller_line, context = context->caller) {
    run.push_back({.code = context->code, .line = line});
  }
  std::ranges::reverse(run);
  return run;
}

// Puts a function that has returned since under callers that it has been seen with: those that are
// most like `run`, and then the commonest. `outside` is the innermost function of the loop outside.
// Where none fit, the result starts with an unknown frame.
PythonRun WithKnownCallers(const PythonFrame& returned, const PythonRun& run,
                           const PythonCode* outside) {
  // Frames that change while they are read make rare contexts that never were.
  constexpr std::int64_t kRarest = 8;
  std::int64_t most = 0;
  for (const PythonCode::Context& context : returned.code->contexts) {
    if (context.outside == outside) most = std::max(most, context.sightings);
  }
  PythonRun best = {PythonFrame{}, returned};
  std::pair<std::ptrdiff_t, std::int64_t> best_fit;
  for (const PythonCode::Context& context : returned.code->contexts) {
    if (context.outside != outside || context.sightings * kRarest < most) continue;
    PythonRun known = RunOf(&context, returned.line);
    const auto is_same = [](const PythonFrame& a, const PythonFrame& b) {
      return a.code == b.code && a.line == b.line;
    };
    const std::pair fit(std::ranges::mismatch(known, run, is_same).in1 - known.begin(),
                        context.sightings);
    if (fit <= best_fit) continue;
    best_fit = fit;
    best = std::move(known);
  }
  // Before 3.11, native code calls every Python function.
  return most == 0 && returned.code->minor < 11 ? PythonRun{returned} : best;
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
  const auto is_code = [&](std::uint64_t word) {
    return FunctionHolding(process, word) != nullptr;
  };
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
    // From 3.11 on, an outer loop seldom moves, so any sign of its frame outweighs a stray pointer.
    if (!fitting && !is_innermost && !run.empty() && run.back().code->minor >= 11 &&
        std::ranges::any_of(loop.slots, [&](std::uint64_t word) {
          return word - run.back().instruction <= kLongestInstruction;
        })) {
      fitting = run;
    }
    const PythonCode* const returned =
        fitting ? nullptr : SampledCode(*stack.process, loop.registers, inherited);
    if (returned != nullptr) {
      const PythonRun& outer = i > 0 ? checked.runs.back() : checked.outer;
      const PythonCode* const outside = outer.empty() ? nullptr : outer.back().code;
      fitting = WithKnownCallers(*AsWordsHaveIt({.code = returned}, loop.registers), run, outside);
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
