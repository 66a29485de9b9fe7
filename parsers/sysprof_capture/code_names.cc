#include "parsers/sysprof_capture/code_names.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "base/text.h"
#include "parsers/common/any_case.h"
#include "parsers/common/places.h"
#include "parsers/common/word_reader.h"

namespace fg::syscap {
namespace {

/// Sysprof compresses the larger files that it embeds.
std::string Unpacked(const std::string& stored, std::string_view name, ProfileBuilder& out) {
  if (!stored.starts_with("\x1f\x8b\x08")) return stored;
  try {
    return Input::FromBytes(stored, fmt::format("the capture's {}", name)).ReadAll();
  } catch (const ParseError& fault) {
    out.Skip(fault);
    return {};
  }
}

}  // namespace

CodeNames::CodeNames(const Capture& capture, std::int64_t written_at, const ParseOptions& options,
                     ProfileBuilder& out)
    : capture_(capture),
      out_(out),
      bundle_(Unpacked(capture.symbols, "symbols", out)),
      kernel_text_(options.kallsyms.empty() ? Unpacked(capture.kallsyms, "kallsyms", out)
                                            : Input::Open(options.kallsyms).ReadAll()),
      kernel_(kernel_text_),
      modules_(SymbolPathsOf(options), {.same_kernel = false, .end_time = written_at}),
      processes_(modules_),
      symbolizer_(options, out) {
  // Maps come from several buffers, out of order with the samples, so all hold for all time.
  for (const auto& [pid, process] : capture.processes) {
    for (const MappedRegion& region : process.maps) processes_.Map(pid, region);
  }
  for (WordReader rows(bundle_, capture.big_endian);;) {
    Bundled row{.first = rows.Word(8), .last = rows.Word(8)};
    row.pid = static_cast<std::int32_t>(rows.Word(4));
    row.name = rows.Word(4);
    rows.Bytes(8);  // A nickname for the library, and padding.
    if (rows.overran() || (row.first == 0 && row.last == 0 && row.name == 0)) break;
    if (row.name != 0 && row.name < bundle_.size()) bundled_.push_back(row);
  }
  std::ranges::stable_sort(bundled_, {},
                           [](const Bundled& row) { return std::pair(row.pid, row.first); });
}

std::vector<std::int32_t> CodeNames::Lineage(std::int32_t pid) const {
  constexpr std::size_t kMostGenerations = 32;
  std::vector<std::int32_t> pids;
  for (auto found = capture_.processes.find(pid);
       found != capture_.processes.end() && pids.size() < kMostGenerations;
       found = capture_.processes.find(found->second.parent)) {
    pids.push_back(found->first);
  }
  return pids;
}

std::string_view CodeNames::CommandOf(std::int32_t pid) const {
  for (const std::int32_t ancestor : Lineage(pid)) {
    const std::string& command = capture_.processes.at(ancestor).command;
    if (!command.empty()) return command;
  }
  return {};
}

std::string_view CodeNames::BundledName(std::int32_t pid, std::uint64_t address) const {
  const auto next =
      std::ranges::upper_bound(bundled_, std::pair(pid, address), {},
                               [](const Bundled& row) { return std::pair(row.pid, row.first); });
  if (next == bundled_.begin()) return {};
  // Before Sysprof 45 a range includes its end. Since then, a sampled address has its own range.
  const Bundled& row = *std::prev(next);
  if (row.pid != pid || address > row.last) return {};
  std::string_view rest = std::string_view(bundle_).substr(row.name);
  const std::string_view name = TakeUntil(rest, '\0');
  return EqualsInAnyCase(name.substr(0, 8), "In file ") ? std::string_view() : name;
}

std::vector<FrameId> CodeNames::InKernel(std::int32_t pid, std::uint64_t address,
                                         std::uint64_t code) {
  std::string_view name = kernel_.usable() ? kernel_.NameAt(code) : std::string_view();
  if (name.empty()) name = BundledName(pid, address);
  return {AddPlace({.name = name, .module = "[kernel.kallsyms]"}, {}, out_)};
}

std::vector<FrameId> CodeNames::InProcess(std::int32_t pid, std::uint64_t address,
                                          std::uint64_t code) {
  if (const auto jit = capture_.jit_names.find(address); jit != capture_.jit_names.end()) {
    const Function function{.name = jit->second, .verbatim = true, .origin = ModuleKind::kJit};
    return {out_.AddFrame({out_.AddFunction(function)})};
  }
  CodeLocation location{.offset = code};
  for (const std::int32_t ancestor : Lineage(pid)) {
    if (location.module == nullptr) location = processes_.Snapshot(ancestor)->Locate(code);
  }
  const CodeModule* const module = location.module;
  const std::string_view name = BundledName(pid, address);
  // With neither a build id nor an inode, the file at that path may be another machine's.
  const bool is_checked =
      module != nullptr && (module->identity().inode != 0 || !module->identity().build_id.empty());
  if (name.empty() ||
      (is_checked && module->object() != nullptr &&
       module->object()->symbols().Find(module->Address(location.offset)) != nullptr)) {
    const std::span<const FrameId> frames = symbolizer_.At(location);
    return {frames.begin(), frames.end()};
  }
  const ModuleId id =
      module != nullptr ? out_.AddModule(module->path(), module->identity().build_id) : kNoModule;
  return {out_.AddFrame({out_.AddFunction(name, id)})};
}

std::vector<FrameId> CodeNames::FramesOf(const Capture::Trace& trace) {
  std::vector<FrameId> frames;
  std::uint64_t context = PERF_CONTEXT_USER;
  bool returns = trace.allocates;
  for (WordReader words(trace.addresses, capture_.big_endian); !words.rest().empty();) {
    const std::uint64_t address = words.Word(8);
    if (address >= PERF_CONTEXT_MAX) {
      context = address;
      returns = false;
      continue;
    }
    const auto [known, added] = known_.try_emplace({trace.pid, address, returns});
    if (added) {
      const std::uint64_t code = address - (returns ? 1 : 0);
      known->second = context == PERF_CONTEXT_USER     ? InProcess(trace.pid, address, code)
                      : context == PERF_CONTEXT_KERNEL ? InKernel(trace.pid, address, code)
                                                       : std::vector{AddPlace({}, {}, out_)};
    }
    frames.insert(frames.end(), known->second.rbegin(), known->second.rend());
    returns = true;
  }
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace fg::syscap
