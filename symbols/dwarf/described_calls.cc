#include "symbols/dwarf/described_calls.h"

#include <dwarf.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <vector>

#include "symbols/dwarf/dwarf_names.h"

namespace fg {
namespace {

bool HasAnyFlag(Dwarf_Die die, std::initializer_list<unsigned> names) {
  return std::ranges::any_of(names, [&die](unsigned name) {
    Dwarf_Attribute attribute;
    bool flag = false;
    return dwarf_formflag(dwarf_attr(&die, name, &attribute), &flag) == 0 && flag;
  });
}

std::optional<std::uint64_t> AddressAttribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Addr address = 0;
  if (dwarf_formaddr(dwarf_attr(&die, name, &attribute), &address) != 0) return std::nullopt;
  return address;
}

DescribedCall DescribeCall(Dwarf_Die site) {
  const bool gnu = dwarf_tag(&site) == DW_TAG_GNU_call_site;
  const auto end = AddressAttribute(site, gnu ? DW_AT_low_pc : DW_AT_call_return_pc);
  DescribedCall call = {.address = end ? *end : AddressAttribute(site, DW_AT_call_pc).value_or(0),
                        .address_is_end = end.has_value(),
                        .tail = HasAnyFlag(site, {DW_AT_call_tail_call, DW_AT_GNU_tail_call})};
  Dwarf_Attribute link;
  Dwarf_Die callee;
  if (dwarf_formref_die(dwarf_attr(&site, gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &link),
                        &callee) != nullptr &&
      dwarf_tag(&callee) == DW_TAG_subprogram) {
    call.callee = SymbolName(callee);
  }
  return call;
}

}  // namespace

DescribedCalls ReadDescribedCalls(Dwarf_Die function) {
  DescribedCalls calls;
  calls.has_all_tail_calls =
      HasAnyFlag(function, {DW_AT_call_all_calls, DW_AT_call_all_tail_calls,
                            DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites});
  for (std::vector<Dwarf_Die> pending = {function}; !pending.empty();) {
    Dwarf_Die parent = pending.back();
    pending.pop_back();
    Dwarf_Die die;
    for (int status = dwarf_child(&parent, &die); status == 0;
         status = dwarf_siblingof(&die, &die)) {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
        calls.sites.push_back(DescribeCall(die));
      } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
        pending.push_back(die);
      }
    }
  }
  return calls;
}

}  // namespace fg
