// PerfSampleStack of perf_event.h.

#include <linux/perf_event.h>

#include <array>
#include <utility>

#include "base/text.h"
#include "symbols/fields.h"
#include "symbols/process/perf_event.h"
#include "symbols/unwind/call_sites.h"

namespace fg {
namespace {

using Stack = std::vector<CodeLocation>;

struct UserPart {
  std::size_t start = 0;  // In the stack.
  std::uint64_t pc = 0;
};

const ObjectFile* ObjectNamed(std::string_view prefix, const CodeLocation& location) {
  const bool named =
      location.module != nullptr && Basename(location.module->path()).starts_with(prefix);
  return named ? location.module->object() : nullptr;
}

// The dynamic linker's entry stub has a label, _dl_start_user, right after its call. perf names the
// frame by that, and it is in most stacks of a short program.
bool InLinkerStub(const CodeLocation& location) {
  constexpr std::uint64_t kStubSize = 16;
  const ObjectFile* const object = ObjectNamed("ld-", location);
  return object != nullptr &&
         location.module->Address(location.offset) - object->entry() < kStubSize;
}

// A caller is located inside its call. But signal handlers, and the functions of makecontext,
// return to the start of a function of the C library's that never called them.
CodeLocation LocateCaller(const AddressSpace& space, std::uint64_t return_address,
                          AddressSpace::Mapping& last) {
  constexpr std::uint64_t kFunctionAlignment = 16;
  CodeLocation location = space.Locate(return_address - 1, last);
  if (return_address % kFunctionAlignment != 0) return location;
  const ObjectFile* const libc = ObjectNamed("libc.so", location);
  if (libc != nullptr &&
      !FollowsCall(*libc, location.module->Address(location.offset) + 1).value_or(true)) {
    ++location.offset;
  }
  return location;
}

// A chain is addresses, with markers that say whose the following ones are. The
// first after a marker is a pc; the rest are return addresses.
std::optional<UserPart> AppendChain(std::span<const std::byte> chain, const AddressSpace& kernel,
                                    const AddressSpace& user, Stack& stack) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::optional<UserPart> user_part;
  const AddressSpace* space = &user;
  bool first = true;
  bool ends_in_caller = false;
  // A walk through code with no frame pointers often circles among a few words to its last frame.
  std::array<std::uint64_t, 16> unmapped{};
  AddressSpace::Mapping mapping;
  for (FieldReader words(chain); !words.rest().empty();) {
    const std::uint64_t word = words.Word();
    // The user's part is last, and without frame pointers it can hold any garbage.
    if (word >= PERF_CONTEXT_MAX && !user_part) {
      space = word == PERF_CONTEXT_KERNEL ? &kernel : nullptr;
      if (word == PERF_CONTEXT_USER) space = &user;
      first = true;
      unmapped = {};
      mapping = {};
      continue;
    }
    if (space == &user && !user_part) user_part = {stack.size(), word};
    ends_in_caller = !std::exchange(first, false);
    std::uint64_t& known = unmapped[word * kGoldenRatio >> 60U];
    const CodeLocation location = space == nullptr || known == word ? CodeLocation{nullptr, word}
                                  : ends_in_caller ? LocateCaller(*space, word, mapping)
                                                   : space->Locate(word, mapping);
    if (location.module == nullptr) known = word;
    stack.emplace_back().module = location.module;  // A copy would wait for both fields' stores.
    stack.back().offset = location.offset;
  }
  if (ends_in_caller && InLinkerStub(stack.back())) ++stack.back().offset;
  return user_part;
}

// --call-graph lbr: the processor keeps the calls that have not returned.
void AppendBranchCalls(std::span<const std::byte> branches, const AddressSpace& user,
                       Stack& stack) {
  for (FieldReader entries(branches); !entries.rest().empty();) {
    stack.push_back(user.Locate(entries.Read<perf_branch_entry>().from));
  }
}

// A leaf function on aarch64 has no frame record, so the kernel's walk misses
// its caller. perf records the link register for this; the CFI says whether
// that still holds the return address.
void InsertLeafCaller(Registers registers, const UserPart& part, const AddressSpace& user,
                      Unwinder& unwinder, Stack& stack) {
  registers.set_pc(part.pc);
  registers.Set(registers.sp_number(), 0);
  registers.Forget(registers.fp_number());
  Stack top;
  unwinder.Unwind(user, registers, {}, top);
  const auto after_leaf = stack.begin() + static_cast<std::ptrdiff_t>(part.start) + 1;
  if (top.size() > 1 && (after_leaf == stack.end() || *after_leaf != top[1])) {
    stack.insert(after_leaf, top[1]);
  }
}

CodeLocation SampledLocation(const PerfSample& sample, const AddressSpace& kernel,
                             const AddressSpace& user) {
  switch (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_KERNEL:
      return kernel.Locate(sample.ip);
    case PERF_RECORD_MISC_USER:
      return user.Locate(sample.ip);
    default:
      return {nullptr, sample.ip};
  }
}

}  // namespace

StackEnd PerfSampleStack(const PerfLayout& layout, const PerfSample& sample,
                         const AddressSpace& kernel, const AddressSpace& user, Unwinder& unwinder,
                         std::vector<CodeLocation>& stack) {
  const std::size_t start = stack.size();
  const std::optional<UserPart> part = AppendChain(sample.callchain, kernel, user, stack);
  const bool in_user = (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
  if (stack.size() == start && !in_user) {
    stack.push_back(SampledLocation(sample, kernel, user));
  }

  StackEnd end = StackEnd::kComplete;
  if (!sample.user_registers.empty()) {
    const Registers registers =
        RegistersFromPerf(layout.arch, layout.sample_regs_user, sample.user_registers);
    if ((layout.sample_type & PERF_SAMPLE_STACK_USER) != 0 && registers.pc() != 0) {
      if (part) stack.resize(part->start);
      // During an exec, the registers are those of a program that perf may never have seen.
      if (stack.size() != start && user.Find(registers.pc()) == nullptr) return StackEnd::kBroken;
      return unwinder.Unwind(user, registers, {registers.sp(), sample.user_stack, {}}, stack,
                             {.time = layout.MonotonicTime(sample.time)});
    }
    if (part && layout.arch == Arch::kAarch64) {
      InsertLeafCaller(registers, *part, user, unwinder, stack);
    }
  }
  if (stack.size() == start) {
    stack.push_back(SampledLocation(sample, kernel, user));
    if ((layout.sample_type & PERF_SAMPLE_STACK_USER) != 0) {
      end = StackEnd::kBroken;
    }
  }
  if (part && (layout.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) {
    stack.resize(part->start + 1);
    AppendBranchCalls(sample.branches, user, stack);
  }
  return end;
}

}  // namespace fg
