#include "symbols/unwind/call_sites.h"

#include "symbols/fields.h"
#include "symbols/unwind/unwind_step.h"

namespace fg {
namespace {

FieldReader CodeBefore(const ObjectFile& object, std::uint64_t address, std::size_t size) {
  return FieldReader(AsBytes(object.Bytes(address - size, size)));
}

/// The length of an x86-64 "call *OPERAND" that starts `code`; zero if none does.
std::size_t IndirectCallLength(FieldReader code) {
  const unsigned opcode = code.Read<std::uint8_t>();
  const unsigned operand = code.Read<std::uint8_t>();
  if (opcode != 0xff || (operand >> 3U & 7U) != 2) return 0;
  const unsigned mode = operand >> 6U;
  if (mode == 3) return 2;
  const bool has_index = (operand & 7U) == 4;
  const unsigned base = (has_index ? code.Read<std::uint8_t>() : operand) & 7U;
  const std::size_t displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
  return 2 + (has_index ? 1 : 0) + displacement;
}

bool FollowsIndirectCall(const ObjectFile& object, std::uint64_t address) {
  if (object.arch() == Arch::kAarch64) {
    const auto instruction = CodeBefore(object, address, 4).Read<std::uint32_t>();
    return address % 4 == 0 && (instruction & 0xfefff000) == 0xd63f0000;  // BLR, BLRAA and such.
  }
  constexpr std::size_t kLongestCall = 7;
  for (std::size_t length = 2; length <= kLongestCall; ++length) {
    if (IndirectCallLength(CodeBefore(object, address, length)) == length) return true;
  }
  return false;
}

/// How far past its end a jump with a fixed target goes, if `code` is just that.
std::optional<std::int64_t> JumpDistance(Arch arch, FieldReader code) {
  const std::size_t size = code.rest().size();
  if (arch == Arch::kAarch64) {
    constexpr std::int64_t kSignBit = 1 << 25;
    const auto jump = code.Read<std::uint32_t>();
    if (size != 4 || (jump & 0xfc000000) != 0x14000000) return std::nullopt;  // B
    return (((jump & 0x03ffffff) ^ kSignBit) - kSignBit - 1) * 4;
  }
  const unsigned opcode = code.Read<std::uint8_t>();
  if (size == 2 && (opcode == 0xeb || opcode >> 4U == 7)) return code.Read<std::int8_t>();
  if ((size == 5 && opcode == 0xe9) ||
      (size == 6 && opcode == 0x0f && code.Read<std::uint8_t>() >> 4U == 8)) {
    return code.Read<std::int32_t>();
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> DirectCallTarget(const ObjectFile& object, std::uint64_t address) {
  std::optional<std::uint64_t> target;
  if (object.arch() == Arch::kX86_64) {
    FieldReader call = CodeBefore(object, address, 5);
    if (call.Read<std::uint8_t>() == 0xe8) target = address + call.Read<std::int32_t>();
  } else if (object.arch() == Arch::kAarch64 && address % 4 == 0) {
    constexpr std::uint64_t kSignBit = 1U << 25U;
    const auto call = CodeBefore(object, address, 4).Read<std::uint32_t>();
    if ((call & 0xfc000000) == 0x94000000) {  // BL
      target = address - 4 + (((call & 0x03ffffff) ^ kSignBit) - kSignBit) * 4;
    }
  }
  return target && object.IsCode(*target) ? target : std::nullopt;
}

std::optional<std::uint64_t> TailJumpTarget(const ObjectFile& object, const DescribedCall& call) {
  if (object.arch() == Arch::kOther) return std::nullopt;
  // The longest first: the end of a long jump can look like a short one.
  for (const std::size_t size : {6, 5, 4, 2}) {
    const std::uint64_t end = call.address + (call.address_is_end ? 0 : size);
    const auto distance = JumpDistance(object.arch(), CodeBefore(object, end, size));
    if (!distance) continue;
    const std::uint64_t target = end + static_cast<std::uint64_t>(*distance);
    const std::optional<FunctionStart> function = object.FunctionAt(target);
    if (function && function->address == target) return target;
  }
  return std::nullopt;
}

bool MayFollowImportedCall(const ObjectFile& object, std::uint64_t address) {
  if (object.arch() == Arch::kAarch64) return FollowsIndirectCall(object, address);
  return object.Bytes(address - 6, 2) == "\xff\x15";
}

std::optional<bool> FollowsCall(const ObjectFile& object, std::uint64_t address) {
  if (object.arch() == Arch::kOther) return std::nullopt;
  return DirectCallTarget(object, address) || FollowsIndirectCall(object, address);
}

std::optional<bool> IsReturnAddress(const ObjectFile& object, std::uint64_t address) {
  const std::optional<bool> follows_call = FollowsCall(object, address);
  if (follows_call.value_or(true)) return follows_call;
  return IsSignalReturn(object.arch(), FieldReader(AsBytes(object.Bytes(address, 8))).Word());
}

}  // namespace fg
