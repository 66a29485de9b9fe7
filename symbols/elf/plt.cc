#include "symbols/elf/plt.h"

#include <string_view>

#include "symbols/fields.h"

namespace fg {
namespace {

// A stub is: [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip) ...
void FindX86Stubs(const GElf_Shdr& section, std::string_view code, std::vector<PltStub>& stubs) {
  constexpr std::string_view kEndbr64 = "\xf3\x0f\x1e\xfa";
  constexpr std::string_view kJump = "\xff\x25";
  constexpr std::string_view kMoveToR11 = "\x41\xbb";  // mold's.
  constexpr std::size_t kMoveSize = 6;
  // Stubs with no lazy part may be padded to only eight bytes, by a nop or by traps.
  const std::string_view padding =
      code.size() >= 8 && code.starts_with(kJump) ? code.substr(6, 2) : "";
  const bool short_stubs = padding == "\x66\x90" || padding == "\xcc\xcc";
  const std::size_t size = short_stubs ? 8 : 16;
  for (std::size_t at = 0; at + size <= code.size(); at += size) {
    std::string_view stub = code.substr(at, size);
    if (stub.starts_with(kEndbr64)) stub.remove_prefix(kEndbr64.size());
    if (stub.starts_with(kMoveToR11)) stub.remove_prefix(kMoveSize);
    if (stub.starts_with('\xf2')) stub.remove_prefix(1);
    if (!stub.starts_with(kJump)) continue;
    FieldReader operand(AsBytes(stub.substr(kJump.size())));
    const std::int64_t displacement = operand.Read<std::int32_t>();
    const std::uint64_t start = section.sh_addr + at;
    const std::uint64_t next = start + size - operand.rest().size();
    stubs.push_back({start, start + size, next + static_cast<std::uint64_t>(displacement)});
  }
}

// A stub is: [bti c] adrp x16, page; ldr x17, [x16, offset] ... br x17
void FindAarch64Stubs(const GElf_Shdr& section, std::string_view code,
                      std::vector<PltStub>& stubs) {
  constexpr std::uint32_t kBranchX17 = 0xd61f0220;
  FieldReader words(AsBytes(code));
  PltStub stub;
  std::uint32_t previous = 0;
  for (std::uint64_t at = section.sh_addr; words.ok(); at += 4) {
    const auto word = words.Read<std::uint32_t>();
    if ((word & 0x9f00001fU) == 0x90000010U) {
      constexpr std::uint32_t kBti = 0xd503245f;
      constexpr std::uint64_t kSignBit = 1U << 20U;
      const std::uint64_t pages = ((word >> 3U) & 0x1ffffcU) | ((word >> 29U) & 3U);
      stub.start = previous == kBti ? at - 4 : at;
      stub.slot = ((at >> 12U) + (pages ^ kSignBit) - kSignBit) << 12U;
    } else if ((word & 0xffc003ffU) == 0xf9400211U) {
      stub.slot += std::uint64_t{(word >> 10U) & 0xfffU} * 8;
    } else if (word == kBranchX17 && stub.start != 0) {
      stub.end = at + 4;
      stubs.push_back(stub);
      stub = {};
    }
    previous = word;
  }
}

}  // namespace

std::vector<PltStub> FindPltStubs(const ElfFile& file) {
  if (file.header().e_ident[EI_CLASS] != ELFCLASS64) return {};
  std::vector<PltStub> stubs;
  for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    const ElfFile::Section* section = file.FindSection(name);
    if (section == nullptr) continue;
    if (file.header().e_machine == EM_X86_64) {
      FindX86Stubs(section->header, file.Contents(*section), stubs);
    } else if (file.header().e_machine == EM_AARCH64) {
      FindAarch64Stubs(section->header, file.Contents(*section), stubs);
    }
  }
  return stubs;
}

}  // namespace fg
