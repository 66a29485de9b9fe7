#include "symbols/unwind/frame_search.h"

#include <algorithm>
#include <string_view>

#include "symbols/fields.h"
#include "symbols/unwind/call_sites.h"
#include "symbols/unwind/unwind_step.h"

namespace fg {
namespace {

constexpr std::uint64_t kRecordWord = sizeof(std::uint64_t);

/// How far above the stack pointer an x86-64 function keeps its record, unless it uses alloca or
/// realigns the stack: past the registers that it saves, and past its first "sub $N, %rsp".
std::uint64_t UsualRecordOffset(const ObjectFile& object, std::uint64_t start, std::uint64_t pc,
                                const FrameRule& rule) {
  constexpr std::uint64_t kLongestPrologue = 96;
  std::int64_t saved = 0;
  for (const FrameRule::Saved& slot : rule.saved) {
    saved = std::max(saved, -std::int64_t{slot.offset} - 2 * std::int64_t{kRecordWord});
  }
  const std::string_view code = object.Bytes(start, std::min(kLongestPrologue, pc - start));
  const std::size_t small = code.find("\x48\x83\xec");
  const std::size_t large = code.find("\x48\x81\xec");
  if (small == large) return saved;
  FieldReader operand(AsBytes(code.substr(std::min(small, large) + 3)));
  const std::int64_t locals =
      small < large ? operand.Read<std::int8_t>() : operand.Read<std::int32_t>();
  return saved + std::max<std::int64_t>(locals, 0);
}

enum class Fit : std::uint8_t { kNoCall, kSomeCall, kCallOfFunction };

Fit JudgeReturnAddress(const AddressSpace& space, std::uint64_t address, const CodeModule* module,
                       const FunctionStart* function) {
  const CodeLocation site = space.Locate(address - 1);
  if (site.module == nullptr) return Fit::kNoCall;
  const ObjectFile* object = site.module->object();
  if (object == nullptr) return Fit::kSomeCall;  // Generated code, which we cannot read.
  const std::uint64_t linked = site.module->Address(site.offset) + 1;
  if (function != nullptr && site.module == module &&
      DirectCallTarget(*object, linked) == function->address) {
    return Fit::kCallOfFunction;
  }
  return IsReturnAddress(*object, linked).value_or(false) ? Fit::kSomeCall : Fit::kNoCall;
}

}  // namespace

std::optional<Registers> SearchForCaller(const AddressSpace& space, const StackMemory& memory,
                                         const CodeLocation& location, const FrameRule* rule,
                                         std::uint64_t code_mask, const Registers& registers,
                                         const std::function<bool(const Registers&)>& leads_out) {
  constexpr int kMostTrials = 24;
  if (!registers.Has(registers.sp_number())) return std::nullopt;
  // A rule is of no use where the return address is in a register that is unknown too.
  if (rule != nullptr && rule->cfa_register != registers.fp_number() &&
      rule->cfa_expression.empty()) {
    rule = nullptr;
  }
  const ObjectFile* object = location.module != nullptr ? location.module->object() : nullptr;
  const std::uint64_t pc = object != nullptr ? location.module->Address(location.offset) : 0;
  std::optional<FunctionStart> function;
  if (object != nullptr) function = object->FunctionAt(pc);
  std::uint64_t first = registers.sp();
  const bool has_usual_place = function && rule != nullptr && registers.arch() == Arch::kX86_64;
  if (has_usual_place) first += UsualRecordOffset(*object, function->address, pc, *rule);

  std::optional<Registers> best;
  int trials = 0;
  for (std::uint64_t record = first; trials < kMostTrials; record += kRecordWord) {
    const std::optional<std::uint64_t> word = memory.Word(record + kRecordWord);
    if (!word) break;
    const Fit fit = JudgeReturnAddress(space, *word & code_mask, location.module,
                                       function ? &*function : nullptr);
    if (fit == Fit::kNoCall) continue;
    ++trials;
    if (best && fit != Fit::kCallOfFunction) continue;
    Registers caller = registers;
    caller.Set(caller.fp_number(), record);
    if (rule != nullptr ? StepByRule(*rule, memory, code_mask, caller)
                        : StepByFramePointer(memory, code_mask, caller)) {
      continue;
    }
    const bool is_in_usual_place = has_usual_place && record == first;
    if (is_in_usual_place && fit == Fit::kCallOfFunction) return caller;
    if (!leads_out(caller)) continue;
    if (is_in_usual_place || fit == Fit::kCallOfFunction || !function) return caller;
    best = caller;
  }
  return best;
}

}  // namespace fg
