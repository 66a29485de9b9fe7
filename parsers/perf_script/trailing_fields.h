#pragma once

#include <string_view>

// What -F can print after a sample's frames, in this order, and which changes no cost:
//
//   iregs uregs brstack* bpf-output insnlen insn disasm brstackinsn phys_addr *_page_size ipc
//   srccode
//
// perf 6.3 and 6.4 also print cgroup there. After a sample's only frame, or that frame's source
// line, they share its line. After a call chain they start a new one.
namespace fg::perf_script {

/// `line` up to the first such field.
std::string_view WithoutTrailingFields(std::string_view line);

/// Whether `line` holds only such fields.
bool IsTrailingLine(std::string_view line);

}  // namespace fg::perf_script
