// The formats are those of DWARF 5, section 6.4, and of the Linux Standard Base's "Exception
// Frames".

#include "symbols/unwind/eh_frame.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "symbols/fields.h"

namespace fg {
namespace {

constexpr std::uint8_t kRelative32 = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

std::uint8_t Byte(FieldReader& fields) { return fields.Read<std::uint8_t>(); }

std::uint64_t Offset32(FieldReader& fields) {
  return static_cast<std::uint64_t>(std::int64_t{fields.Read<std::int32_t>()});
}

std::uint64_t Leb128(FieldReader& fields, bool is_signed = false) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 56; shift += 7) {
    const std::uint64_t byte = Byte(fields);
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80)
      return is_signed && byte >= 0x40 ? value - (std::uint64_t{0x80} << shift) : value;
  }
  fields.Take(UINT64_MAX);
  return 0;
}

// A Common Information Entry.
struct Cie {
  std::uint64_t code_factor = 0;
  std::uint64_t data_factor = 0;
  std::uint32_t return_register = 0;
  std::span<const std::byte> program;
};

bool HasRelativeAddresses(std::string_view augmentation, FieldReader data) {
  if (!augmentation.starts_with('z')) return false;
  bool relative = false;
  for (const char letter : augmentation.substr(1)) {
    if (letter == 'R') {
      relative = Byte(data) == kRelative32;
    } else if (letter == 'L') {
      Byte(data);
    } else if (letter == 'P') {
      const unsigned format = Byte(data) & 0xfU;
      if (format != DW_EH_PE_sdata4 && format != DW_EH_PE_udata4) return false;
      data.Take(4);
    } else {
      return false;
    }
  }
  return relative;
}

std::optional<Cie> ReadCie(FieldReader fields) {
  const bool is_common = fields.Read<std::uint32_t>() == 0;
  const std::uint8_t version = Byte(fields);
  if (!is_common || (version != 1 && version != 3)) return std::nullopt;
  const std::string_view augmentation = CString(fields.rest());
  fields.Take(augmentation.size() + 1);
  Cie cie;
  cie.code_factor = Leb128(fields);
  cie.data_factor = Leb128(fields, true);
  cie.return_register = version == 1 ? Byte(fields) : static_cast<std::uint32_t>(Leb128(fields));
  const FieldReader data(fields.Take(Leb128(fields)));
  cie.program = fields.rest();
  if (!fields.ok() || !HasRelativeAddresses(augmentation, data)) return std::nullopt;
  return cie;
}

// Runs call frame instructions up to an address. Numbers wrap, and are checked when stored.
class Interpreter {
 public:
  Interpreter(const Cie& cie, bool aarch64, std::uint64_t distance)
      : cie_(cie), aarch64_(aarch64), distance_(distance) {}

  std::optional<FrameRule> Run(std::span<const std::byte> program) {
    if (!Execute(FieldReader(cie_.program))) return std::nullopt;
    initial_ = row_;
    if (!Execute(FieldReader(program)) || row_.cfa_register >= RegisterCount() ||
        cie_.return_register >= RegisterCount() || !Fits(row_.cfa_offset)) {
      return std::nullopt;
    }
    FrameRule rule;
    rule.cfa_register = static_cast<std::uint32_t>(row_.cfa_register);
    rule.cfa_offset = static_cast<std::int32_t>(row_.cfa_offset);
    rule.return_register = cie_.return_register;
    for (std::uint32_t saved = row_.saved; saved != 0; saved &= saved - 1) {
      const auto number = static_cast<std::uint32_t>(std::countr_zero(saved));
      rule.saved.push_back({number, row_.offsets[number]});
    }
    return rule;
  }

  // After Run, in a function of that size.
  RuleReach Reach(std::uint64_t size) const {
    const std::uint64_t end = position_ > distance_ ? std::min(position_, size) : size;
    return {distance_ - row_start_, end - distance_};
  }

 private:
  struct Row {
    std::uint64_t cfa_register = UINT64_MAX;
    std::uint64_t cfa_offset = 0;
    std::uint32_t saved = 0;  // A bit for each register that has an offset.
    std::array<std::int32_t, Registers::kCount> offsets{};
  };

  static bool Fits(std::uint64_t offset) {
    return std::in_range<std::int32_t>(static_cast<std::int64_t>(offset));
  }

  unsigned RegisterCount() const { return CfiRegisterCount(aarch64_); }

  bool Execute(FieldReader program) {
    while (!program.rest().empty() && position_ <= distance_) {
      if (!Step(program)) return false;
    }
    return program.ok();
  }

  bool Advance(std::uint64_t steps) {
    position_ += steps * cie_.code_factor;
    if (position_ <= distance_) row_start_ = position_;
    return true;
  }

  bool Save(std::uint64_t number, std::uint64_t steps) {
    const std::uint64_t offset = steps * cie_.data_factor;
    if (number >= RegisterCount()) return true;
    row_.saved |= 1U << number;
    row_.offsets[number] = static_cast<std::int32_t>(offset);
    return Fits(offset);
  }

  bool Restore(std::uint64_t number) {
    if (number >= RegisterCount()) return true;
    row_.saved = (row_.saved & ~(1U << number)) | (initial_.saved & (1U << number));
    row_.offsets[number] = initial_.offsets[number];
    return true;
  }

  bool Step(FieldReader& program) {
    const unsigned code = Byte(program);
    const unsigned operand = code & 0x3fU;
    switch (code >= 0x40 ? code - operand : code) {
      case DW_CFA_advance_loc:
        return Advance(operand);
      case DW_CFA_advance_loc1:
        return Advance(Byte(program));
      case DW_CFA_advance_loc2:
        return Advance(program.Read<std::uint16_t>());
      case DW_CFA_advance_loc4:
        return Advance(program.Read<std::uint32_t>());
      case DW_CFA_offset:
        return Save(operand, Leb128(program));
      case DW_CFA_offset_extended:
      case DW_CFA_offset_extended_sf: {
        const std::uint64_t number = Leb128(program);
        return Save(number, Leb128(program, code == DW_CFA_offset_extended_sf));
      }
      case DW_CFA_restore:
        return Restore(operand);
      case DW_CFA_restore_extended:
        return Restore(Leb128(program));
      case DW_CFA_same_value: {
        const std::uint64_t number = Leb128(program);
        if (number < RegisterCount()) row_.saved &= ~(1U << number);
        return true;
      }
      case DW_CFA_def_cfa:
        row_.cfa_register = Leb128(program);
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        row_.cfa_offset = Leb128(program);
        return true;
      case DW_CFA_def_cfa_register:
        row_.cfa_register = Leb128(program);
        return true;
      case DW_CFA_remember_state:
        // Compilers remember one row at a time.
        return !std::exchange(remembered_, row_);
      case DW_CFA_restore_state:
        if (remembered_) row_ = *remembered_;
        return std::exchange(remembered_, std::nullopt).has_value();
      case DW_CFA_GNU_args_size:
        Leb128(program);
        return true;
      case DW_CFA_AARCH64_negate_ra_state:  // Signatures are always stripped.
        return aarch64_;
      default:
        return code == DW_CFA_nop;
    }
  }

  const Cie& cie_;
  bool aarch64_;
  std::uint64_t distance_;  // Of the address from the start of its function.
  std::uint64_t position_ = 0;
  std::uint64_t row_start_ = 0;
  Row row_;
  Row initial_;
  std::optional<Row> remembered_;
};

}  // namespace

EhFrame::EhFrame(const ElfFile& file)
    : file_(file.image()), aarch64_(file.header().e_machine == EM_AARCH64) {
  const ElfFile::Section* const frames = file.FindSection(".eh_frame");
  const ElfFile::Section* const index = file.FindSection(".eh_frame_hdr");
  if (frames == nullptr) return;
  frames_ = frames->header;
  whole_ = file.View(*frames);
  if (index == nullptr) {
    MakeIndex();
    return;
  }
  // A version and three encodings, then the address of .eh_frame and the number of pairs.
  constexpr std::array<std::uint8_t, 4> kUsualHeader = {1, kRelative32, DW_EH_PE_udata4,
                                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
  constexpr std::size_t kHeaderSize = 12;
  const std::string_view table = file.View(*index);
  FieldReader header(AsBytes(table));
  const bool usual = header.Read<std::array<std::uint8_t, 4>>() == kUsualHeader;
  Offset32(header);
  const std::uint64_t pairs = header.Read<std::uint32_t>();
  if (!usual || !header.ok()) return;
  index_ = table.substr(kHeaderSize, pairs * 8);
  index_address_ = index->header.sh_addr;
}

void EhFrame::MakeIndex() {
  index_address_ = frames_.sh_addr;
  std::vector<std::array<std::int32_t, 2>> pairs;
  for (std::uint64_t offset = 0; !ContentsAt(offset).rest().empty();
       offset += 4 + ContentsAt(offset).rest().size()) {
    const Entry entry = EntryAt(offset);
    if (entry.common == offset + 4 || !ReadCie(ContentsAt(entry.common))) continue;
    pairs.push_back({static_cast<std::int32_t>(entry.start - index_address_),
                     static_cast<std::int32_t>(offset)});
  }
  std::ranges::sort(pairs);
  for (const std::byte byte : std::as_bytes(std::span(pairs)))
    own_index_ += static_cast<char>(byte);
  index_ = own_index_;
}

// What follows the length of the entry at `offset`.
FieldReader EhFrame::ContentsAt(std::uint64_t offset) const {
  FieldReader fields(AsBytes(whole_));
  fields.Take(offset);
  return FieldReader(fields.Take(fields.Read<std::uint32_t>()));
}

EhFrame::Entry EhFrame::EntryAt(std::uint64_t offset) const {
  // After its length, an entry has: the distance back to its CIE, its code's start and size.
  FieldReader fields = ContentsAt(offset);
  const std::uint64_t common = offset + 4 - fields.Read<std::uint32_t>();
  const std::uint64_t start = frames_.sh_addr + offset + 8 + Offset32(fields);
  const auto size = fields.Read<std::uint32_t>();
  return {common, start, size, fields};
}

std::pair<std::uint64_t, std::uint64_t> EhFrame::Nearest(std::uint64_t address) const {
  const auto pair_at = [this](std::size_t i) {
    std::array<std::int32_t, 2> pair{};
    std::memcpy(&pair, index_.data() + i * sizeof pair, sizeof pair);
    return pair;
  };
  // As in FindRange, with no branch that the processor could mispredict.
  const auto wanted = static_cast<std::int64_t>(address - index_address_);
  std::size_t last = 0;
  for (std::size_t count = index_.size() / 8; count > 1; count -= count / 2) {
    __builtin_prefetch(index_.data() + (last + count / 4) * 8);
    __builtin_prefetch(index_.data() + (last + count / 2 + count / 4) * 8);
    last += pair_at(last + count / 2)[0] <= wanted ? count / 2 : 0;
  }
  const auto [code, place] = pair_at(last);
  return {index_address_ + static_cast<std::uint64_t>(code),
          index_address_ + static_cast<std::uint64_t>(place) - frames_.sh_addr};
}

void EhFrame::ReadForLibdw(std::uint64_t address) const {
  if (index_.size() < 8 || !own_index_.empty()) {
    file_.Read(frames_.sh_offset, frames_.sh_size);
    return;
  }
  const std::uint64_t entry = Nearest(address).second;
  for (const std::uint64_t offset : {entry, EntryAt(entry).common}) {
    file_.Read(frames_.sh_offset + offset, 4 + ContentsAt(offset).rest().size());
  }
}

std::optional<EhFrame::Entry> EhFrame::EntryFor(std::uint64_t address) const {
  if (index_.size() < 8) return std::nullopt;
  const auto [start, offset] = Nearest(address);
  const Entry entry = EntryAt(offset);
  // The starts differ if the entry's addresses are not encoded in the usual way.
  if (entry.start != start || address - start >= entry.size) return std::nullopt;
  return entry;
}

std::optional<std::uint64_t> EhFrame::FunctionStart(std::uint64_t address) const {
  const std::optional<Entry> entry = EntryFor(address);
  return entry ? std::optional(entry->start) : std::nullopt;
}

[[gnu::flatten]] std::optional<FrameRule> EhFrame::Find(std::uint64_t address,
                                                        RuleReach* reach) const {
  std::optional<Entry> entry = EntryFor(address);
  if (!entry) return std::nullopt;
  const std::optional<Cie> cie = ReadCie(ContentsAt(entry->common));
  entry->rest.Take(Leb128(entry->rest));
  if (!cie || !entry->rest.ok()) return std::nullopt;
  Interpreter interpreter(*cie, aarch64_, address - entry->start);
  std::optional<FrameRule> rule = interpreter.Run(entry->rest.rest());
  if (rule && reach != nullptr) *reach = interpreter.Reach(entry->size);
  return rule;
}

std::optional<FrameRule> RuleInOnlyEntry(std::string_view eh_frame, std::uint64_t distance,
                                         Arch arch) {
  FieldReader fields(AsBytes(eh_frame));
  const std::optional<Cie> cie = ReadCie(FieldReader(fields.Take(fields.Read<std::uint32_t>())));
  FieldReader entry(fields.Take(fields.Read<std::uint32_t>()));
  entry.Take(3, sizeof(std::uint32_t));  // As in EntryAt.
  entry.Take(Leb128(entry));
  if (!cie || !entry.ok()) return std::nullopt;
  return Interpreter(*cie, arch == Arch::kAarch64, distance).Run(entry.rest());
}

}  // namespace fg
