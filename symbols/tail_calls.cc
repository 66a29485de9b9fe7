#include "symbols/tail_calls.h"

#include <algorithm>

#include "base/text.h"
#include "symbols/unwind/call_sites.h"

namespace fg {
namespace {

constexpr std::uint64_t kQuickDwarfBytes = std::uint64_t{4} << 20;
// Bounds the search among functions that jump to one another, as an interpreter's may.
constexpr std::size_t kMostFunctionsFollowed = 32;

}  // namespace

bool TailCalls::Code::Includes(const Code& other) const {
  std::string_view rest = other.name;
  return *this == other || (module == other.module && !name.empty() && ConsumePrefix(rest, name) &&
                            rest.starts_with(".cold"));
}

std::optional<TailCalls::Code> TailCalls::CodeAt(const CodeModule* module, std::uint64_t address) {
  const std::optional<FunctionStart> function = module->object()->FunctionAt(address);
  if (!function) return std::nullopt;
  return Code{module, function->address, function->name != nullptr ? function->name : ""};
}

bool TailCalls::IsDescribed(const CodeModule* module) {
  if (module == nullptr) return false;
  const auto [entry, added] = described_.try_emplace(module);
  if (const ObjectFile* const object = added ? module->object() : nullptr) {
    const std::uint64_t own = object->own_dwarf_bytes();
    entry->second = quick_ ? own != 0 && own <= kQuickDwarfBytes : object->has_dwarf();
  }
  return entry->second;
}

std::optional<TailCalls::Target> TailCalls::TargetOfCall(const CodeLocation& caller) {
  if (!IsDescribed(caller.module)) return std::nullopt;
  const ObjectFile& object = *caller.module->object();
  const std::uint64_t end = caller.module->Address(caller.offset) + 1;
  // The instruction tells clones and namesakes apart, which DWARF often does not.
  if (const auto address = DirectCallTarget(object, end)) return Target{.address = address};
  if (!MayFollowImportedCall(object, end)) return std::nullopt;
  for (const DescribedCall& call : object.CallsIn(end - 1).sites) {
    if (call.address == end && call.address_is_end && !call.tail && !call.callee.empty()) {
      return Target{.import = call.callee};
    }
  }
  return std::nullopt;
}

bool TailCalls::MayHideFrames(const CodeLocation& caller) {
  return TargetOfCall(caller).has_value();
}

const Exports& TailCalls::ExportsOf(const CodeModule* module, std::string_view name) {
  const auto [entry, added] = exports_.try_emplace({module, name});
  if (added && module->object() != nullptr) entry->second = module->object()->FindExports(name);
  return entry->second;
}

std::optional<TailCalls::Code> TailCalls::FindImport(const CodeModule* from, std::string_view name,
                                                     const Code& callee) {
  // The dynamic linker runs before the function that it binds.
  if (Basename(callee.module->path()).starts_with("ld-")) return std::nullopt;
  const auto lacks = [&](const CodeModule* module) { return ExportsOf(module, name).empty(); };
  // The callee's module comes first, as it may have been preloaded in place of another.
  std::vector<const CodeModule*> homes = {lacks(callee.module) ? from : callee.module};
  if (lacks(homes.front())) {
    homes = from->Libraries();
    std::erase_if(homes, lacks);
  }
  std::optional<Code> found;
  for (const CodeModule* const home : homes) {
    for (const std::optional<std::uint64_t> address : ExportsOf(home, name)) {
      const std::optional<Code> code = address ? CodeAt(home, *address) : std::nullopt;
      if (!code || (found && found != code)) return std::nullopt;
      found = code;
    }
  }
  return found;
}

std::optional<TailCalls::Code> TailCalls::Follow(const CodeModule* from, const Target& target,
                                                 const Code& callee) {
  std::string_view import = target.import;
  if (target.address) {
    const std::optional<Code> code = CodeAt(from, *target.address);
    if (!code || *code == callee || !code->name.ends_with("@plt")) return code;
    import = code->name.substr(0, code->name.find('@'));
  }
  return import.empty() ? std::nullopt : FindImport(from, import, callee);
}

std::vector<TailCalls::Jump> TailCalls::JumpsOutOf(const Code& code, const Code& callee) {
  if (!IsDescribed(code.module)) return {Jump{}};
  const ObjectFile& object = *code.module->object();
  const DescribedCalls& calls = object.CallsIn(code.start);
  std::vector<Jump> jumps(calls.has_all_tail_calls ? 0 : 1);
  for (const DescribedCall& call : calls.sites) {
    if (!call.tail) continue;
    const Target target = {TailJumpTarget(object, call), call.callee};
    jumps.push_back(
        {call.address - (call.address_is_end ? 1 : 0), Follow(code.module, target, callee)});
  }
  return jumps;
}

bool TailCalls::MayLeadTo(const Jump& jump, const Code& callee) {
  std::vector<Code> seen;
  for (std::vector<Jump> pending = {jump}; !pending.empty();) {
    const std::optional<Code> to = pending.back().to;
    pending.pop_back();
    if (!to || to->Includes(callee) || seen.size() == kMostFunctionsFollowed) return true;
    if (std::ranges::count(seen, *to) != 0) continue;
    seen.push_back(*to);
    for (const Jump& next : JumpsOutOf(*to, callee)) pending.push_back(next);
  }
  return false;
}

std::vector<TailCalls::Hidden> TailCalls::Between(const CodeLocation& caller,
                                                  const CodeLocation& callee) {
  const std::optional<Target> target = TargetOfCall(caller);
  if (!target || callee.module == nullptr || callee.module->object() == nullptr) return {};
  const std::optional<Code> goal = CodeAt(callee.module, callee.module->Address(callee.offset));
  if (!goal) return {};

  std::vector<Hidden> hidden;
  std::optional<Code> code = Follow(caller.module, *target, *goal);
  while (code && !code->Includes(*goal) && hidden.size() < kMostFunctionsFollowed) {
    std::vector<Jump> jumps = JumpsOutOf(*code, *goal);
    std::erase_if(jumps, [&](const Jump& jump) { return !MayLeadTo(jump, *goal); });
    if (std::ranges::none_of(jumps, [](const Jump& jump) { return jump.address.has_value(); }))
      break;
    const bool at_jump = jumps.size() == 1;
    const std::uint64_t address = at_jump ? jumps[0].address.value_or(0) : code->start;
    const std::optional<std::uint64_t> offset = code->module->object()->OffsetOfAddress(address);
    if (!offset) break;
    hidden.push_back({{code->module, *offset}, at_jump});
    code = jumps[0].to;
    if (std::ranges::any_of(jumps, [&](const Jump& jump) { return jump.to != code; })) break;
  }
  return hidden;
}

}  // namespace fg
