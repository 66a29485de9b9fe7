#include "symbols/unwind/cfi_table.h"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <span>
#include <utility>

namespace fg {
namespace {

using Operations = std::span<const Dwarf_Op>;

DwarfExpression Copy(Operations operations) {
  DwarfExpression expression;
  for (const Dwarf_Op& op : operations) {
    expression.push_back({op.atom, op.number, op.number2, op.offset});
  }
  return expression;
}

bool FitsOffset(Dwarf_Word value) {
  return std::in_range<std::int32_t>(static_cast<std::int64_t>(value));
}

bool DecodeCfa(Dwarf_Frame* frame, FrameRule& rule) {
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) return false;
  if (count == 1 && ops->atom == DW_OP_bregx && ops->number < Registers::kCount &&
      FitsOffset(ops->number2)) {
    rule.cfa_register = static_cast<std::uint32_t>(ops->number);
    rule.cfa_offset = static_cast<std::int32_t>(ops->number2);
  } else {
    rule.cfa_expression = Copy({ops, count});
  }
  return true;
}

// libdw reports a register that the CFI never mentions as undefined unless it
// knows it to be callee-saved, and some versions overlook rbx. So only the
// return address is ever taken as undefined; the others keep their values.
void DecodeRegister(Dwarf_Frame* frame, unsigned number, FrameRule& rule) {
  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, static_cast<int>(number), storage.data(), &first, &count) != 0) {
    return;
  }
  const Operations ops(first, count);
  if (ops.empty()) {
    // Assembly for aarch64 may return through another register, which libdw calls undefined.
    constexpr unsigned kX86Return = 16;
    constexpr unsigned kLinkRegister = 30;
    const bool usual = number == kX86Return || number == kLinkRegister;
    if (first != nullptr && number == rule.return_register && usual) {
      rule.outermost = true;
    }
    return;
  }
  const bool from_cfa = ops[0].atom == DW_OP_call_frame_cfa;
  if (from_cfa && ops.size() == 1) {
    rule.saved.push_back({number, 0});
  } else if (from_cfa && ops.size() == 2 && ops[1].atom == DW_OP_plus_uconst &&
             FitsOffset(ops[1].number)) {
    rule.saved.push_back({number, static_cast<std::int32_t>(ops[1].number)});
  } else if (!from_cfa || ops.size() != 2 || ops[1].atom != DW_OP_stack_value) {
    // What is left out is "equals the CFA", the stack pointer's usual rule.
    const bool is_value = ops.back().atom == DW_OP_stack_value || ops.back().atom == DW_OP_regx;
    rule.computed.push_back({number, !is_value, Copy(ops)});
  }
}

// libdw overlooks an index that comes after .eh_frame, as gold puts it, and then parses every entry
// up to the one it wants. With no section of that name, it finds both by the program headers.
Dwarf_CFI* BeginEhFrame(const ElfFile& program) {
  const ElfFile::Section* const frames = program.FindSection(".eh_frame");
  const ElfFile::Section* const index = program.FindSection(".eh_frame_hdr");
  if (index != nullptr && program.Contents(*index).empty()) return nullptr;
  if (frames != nullptr && index != nullptr && frames < index) {
    GElf_Shdr header = frames->header;
    header.sh_name = 0;
    gelf_update_shdr(frames->handle, &header);
    Dwarf_CFI* const indexed = dwarf_getcfi_elf(program.handle());
    header = frames->header;
    gelf_update_shdr(frames->handle, &header);
    if (indexed != nullptr) return indexed;
  }
  return dwarf_getcfi_elf(program.handle());
}

}  // namespace

CfiTable::CfiTable(const ElfFile& program, std::function<const DwarfFile*()> debug_frame)
    : register_count_(CfiRegisterCount(program.header().e_machine == EM_AARCH64)),
      usual_rules_(program),
      debug_frame_(std::move(debug_frame)) {
  const std::scoped_lock lock(program.mutex());
  eh_frame_.reset(BeginEhFrame(program));
}

std::optional<FrameRule> CfiTable::Decode(Dwarf_CFI* cfi, std::uint64_t address) const {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(cfi, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  FrameRule rule;
  rule.return_register =
      static_cast<std::uint32_t>(dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame));
  if (rule.return_register >= register_count_ || !DecodeCfa(frame, rule)) {
    return std::nullopt;
  }
  for (unsigned number = 0; number < register_count_; ++number) {
    DecodeRegister(frame, number, rule);
  }
  return rule;
}

std::optional<FrameRule> CfiTable::Find(std::uint64_t address, RuleReach* reach) const {
  std::optional<FrameRule> rule = usual_rules_.Find(address, reach);
  return rule ? std::move(rule) : FindWithLibdw(address);
}

std::optional<FrameRule> CfiTable::FindWithLibdw(std::uint64_t address) const {
  {
    const std::scoped_lock lock(mutex_);
    usual_rules_.ReadForLibdw(address);
    if (std::optional<FrameRule> rule = Decode(eh_frame_.get(), address)) return rule;
  }
  const DwarfFile* const dwarf = debug_frame_();
  if (dwarf == nullptr) return std::nullopt;
  const std::scoped_lock lock(dwarf->mutex());
  return Decode(dwarf_getcfi(dwarf->handle()), address);
}

}  // namespace fg
