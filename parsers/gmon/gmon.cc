#include "parsers/gmon/gmon.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/apportion.h"
#include "base/checked.h"
#include "model/edges_builder.h"
#include "parsers/common/code_frames.h"
#include "parsers/gmon/records.h"
#include "parsers/gprof/gprof.h"
#include "symbols/elf/file_age.h"
#include "symbols/object_file.h"
#include "symbols/unwind/call_sites.h"

namespace fg {
namespace {

using gmon::Records;

std::unique_ptr<ObjectFile> OpenProgram(const Input& input, const ParseOptions& options) {
  std::string path = options.binary;
  if (path.empty()) {
    path = std::filesystem::path(input.path()).replace_filename("a.out").string();
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) {
      throw Error("gmon.out holds only addresses; name the program that wrote it with --binary");
    }
  }
  try {
    return ObjectFile::Open(path, SymbolPathsOf(options));
  } catch (const ObjectError& error) {
    throw Error(
        fmt::format("{}; --binary must name the program that wrote gmon.out", error.what()));
  }
}

/// Why `program` cannot have written `records`; empty if nothing speaks against it.
std::string FindMismatch(const Records& records, const ObjectFile& program) {
  // The C library's histogram ends at `etext`, rounded up.
  constexpr std::uint64_t kMostRounding = 16;
  const std::optional<std::uint64_t> text_end = program.FindSymbolValue("etext");
  if (text_end && records.text_end != 0 && records.text_end - *text_end >= kMostRounding &&
      !records.arcs.empty()) {
    return fmt::format("its code ends at {:#x}, and the profile's at {:#x}", *text_end,
                       records.text_end);
  }
  for (const Records::Arc& arc : records.arcs) {
    if (!program.IsCode(arc.to)) return fmt::format("it has no code at {:#x}", arc.to);
    // `gprof -s` moves each address to the start of its function.
    const Symbol* const callee = program.symbols().Find(arc.to);
    const bool is_start = callee != nullptr && callee->start == arc.to;
    if (!is_start && !IsReturnAddress(program, arc.to).value_or(true)) {
      return fmt::format("it has no call to mcount before {:#x}", arc.to);
    }
  }
  const auto is_outside = [&program](const Records::Bin& bin) {
    return !program.IsCode(bin.start) && !program.IsCode(bin.end - 1);
  };
  if (const auto bin = std::ranges::find_if(records.bins, is_outside); bin != records.bins.end()) {
    return fmt::format("it has no code at {:#x}", bin->start);
  }
  return {};
}

class GraphLoader {
 public:
  GraphLoader(const Records& records, const ObjectFile& program, Detail detail, ProfileBuilder& out)
      : records_(records),
        program_(program),
        symbols_(program.symbols().symbols()),
        detail_(detail),
        out_(out),
        module_(out.AddModule(program.path(), program.build_id())),
        metric_(out.AddMetric(records.dimension == "seconds"
                                  ? Metric{.name = "time", .unit = "nanoseconds"}
                                  : Metric{.name = records.dimension,
                                           .unit = records.dimension,
                                           .decimals = kDecimals})),
        places_(symbols_.size() + 1) {}

  void Run() {
    out_.edges().SetSharedByCalls(metric_);
    for (const Records::Bin& bin : records_.bins) AddBin(bin);
    for (const Records::Arc& arc : records_.arcs) AddArc(arc);
  }

  /// Says where calls were made.
  void AddCallSites() {
    for (const Records::Arc& arc : records_.arcs) {
      const Symbol* const caller = CallerAt(arc.from);
      const Symbol* const callee = CalleeAt(arc.to);
      if (!program_.IsCode(arc.from) || caller == NoSymbol() || caller == callee) continue;
      out_.edges().AddCallSite({FrameAt(caller, CallSite(arc.from, *caller, callee)),
                                PlaceOf(callee).function, arc.count});
    }
  }

 private:
  static constexpr int kDecimals = 3;             // For a dimension other than time.
  static constexpr std::uint64_t kRounding = 16;  // The C library rounds return addresses down.

  struct Place {
    NodeId node{};
    FunctionId function{};
  };

  /// The first symbol that ends after `address`.
  const Symbol* SymbolFrom(std::uint64_t address) const {
    return std::to_address(std::ranges::upper_bound(symbols_, address, {}, &Symbol::end));
  }
  const Symbol* NoSymbol() const { return symbols_.data() + symbols_.size(); }

  const Place& PlaceOf(const Symbol* symbol) {
    const auto index = static_cast<std::uint32_t>(symbol - symbols_.data());
    std::optional<Place>& place = places_[index];
    if (place) return *place;
    std::string_view name;
    FileId file = kNoFile;
    if (symbol != NoSymbol()) {
      name = symbol->name;
      // The file tells static functions of one name apart.
      const auto frames = program_.Resolve(symbol->start, SymbolDetail::kLines);
      if (!frames.empty()) file = out_.AddFile(frames.back().file);
    }
    const FunctionId function = out_.AddFunction(name, module_, file);
    return place.emplace(Place{out_.edges().AddNode(function, 0, index), function});
  }

  /// A bin may span several functions. Padding between them never runs, so it gets no share.
  void AddBin(const Records::Bin& bin) {
    const std::int64_t scale =
        ScaleByPowerOfTen(1, records_.dimension == "seconds" ? 9 : kDecimals);
    const std::int64_t cost = CheckedMultiply(bin.hits, scale) / records_.rate;
    const Symbol* const first = SymbolFrom(bin.start);
    std::vector<std::int64_t> overlaps;
    for (const Symbol* symbol = first; symbol != NoSymbol() && symbol->start < bin.end; ++symbol) {
      overlaps.push_back(
          ClampCost(std::min(symbol->end, bin.end) - std::max(symbol->start, bin.start)));
    }
    if (overlaps.empty()) return AddCost(NoSymbol(), bin.start, cost);
    const std::vector<std::int64_t> shares = Apportion(cost, overlaps);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      AddCost(first + i, std::max(first[i].start, bin.start), shares[i]);
    }
  }

  void AddCost(const Symbol* symbol, std::uint64_t address, std::int64_t cost) {
    out_.edges().AddSelfCost(PlaceOf(symbol).node, metric_, cost);
    if (detail_.lines || detail_.addresses) {
      out_.edges().AddFrameCost(FrameAt(symbol, address), metric_, cost);
    }
  }

  FrameId FrameAt(const Symbol* symbol, std::uint64_t address) {
    Frame frame{.function = PlaceOf(symbol).function};
    if (detail_.addresses) {
      frame.address_kind = AddressKind::kLinked;
      frame.address = address;
    }
    const auto sources = program_.Resolve(address, SymbolDetail::kLines);
    if (detail_.lines && !sources.empty()) {
      frame.file = out_.AddFile(sources.back().line_file);
      frame.line = sources.back().line;
    }
    return out_.AddFrame(frame);
  }

  /// The function that holds a return address. As that was rounded down, it may lie in the padding
  /// before the function; after a call that never returns, it is just past the end.
  const Symbol* CallerAt(std::uint64_t from) const {
    const Symbol* const symbol = SymbolFrom(from);
    if (symbol != NoSymbol() && symbol->start <= from) return symbol;
    if (symbol != symbols_.data() && symbol[-1].end == from) return symbol - 1;
    return symbol != NoSymbol() && symbol->start - from < kRounding ? symbol : NoSymbol();
  }

  const Symbol* CalleeAt(std::uint64_t to) const {
    const Symbol* const symbol = program_.symbols().Find(to);
    return symbol != nullptr ? symbol : NoSymbol();
  }

  /// An address inside the call whose return address was rounded down to `from`.
  std::uint64_t CallSite(std::uint64_t from, const Symbol& caller, const Symbol* callee) const {
    std::optional<std::uint64_t> any_call;
    for (std::uint64_t end = std::max(from, caller.start + 1);
         end - from < kRounding && end <= caller.end; ++end) {
      if (callee != NoSymbol() && DirectCallTarget(program_, end) == callee->start) return end - 1;
      if (!any_call && FollowsCall(program_, end).value_or(false)) any_call = end - 1;
    }
    return any_call.value_or(std::clamp(from, caller.start, caller.end - 1));
  }

  void AddArc(const Records::Arc& arc) {
    const NodeId to = PlaceOf(CalleeAt(arc.to)).node;
    if (!program_.IsCode(arc.from)) return out_.edges().AddOutsideCalls(to, arc.count);
    out_.edges().AddCall(PlaceOf(CallerAt(arc.from)).node, to, arc.count);
  }

  const Records& records_;
  const ObjectFile& program_;
  std::span<const Symbol> symbols_;
  Detail detail_;
  ProfileBuilder& out_;
  ModuleId module_;
  MetricId metric_;
  std::vector<std::optional<Place>> places_;  // By symbol, and last for code that has none.
};

}  // namespace

Confidence SniffGmon(std::string_view head) {
  return gmon::HasSignature(head) ? Confidence::kCertain : Confidence::kNo;
}

void ParseGmon(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  const std::string bytes = input.ReadAll();
  if (!gmon::HasSignature(bytes)) throw Error("this is no gmon.out: its signature is missing");
  const std::unique_ptr<ObjectFile> program = OpenProgram(input, options);
  const std::optional<Records> records = gmon::Decode(bytes, program->is_64_bit() ? 8 : 4);
  if (!records) {
    throw Error(
        fmt::format("the file is damaged, or was not written by a {}-bit program such as {}",
                    program->is_64_bit() ? 64 : 32, program->path()));
  }
  if (const std::string why = FindMismatch(*records, *program); !why.empty()) {
    throw Error(fmt::format(
        "{} is not the program that wrote this profile, or was rebuilt since: {}. Name the right "
        "one with --binary, or run this one again",
        program->path(), why));
  }
  if (program->stripped()) {
    throw Error(fmt::format("{} is stripped of its symbols; name the unstripped one with --binary",
                            program->path()));
  }

  if (records->cut_at) {
    out.Skip(ParseError(input.name(), {.byte = *records->cut_at}, "the last record is cut short"));
  }
  if (records->has_block_counts)
    out.Report(DiagnosticCode::kPartNotShown,
               "counts of basic blocks are not read; gcov shows them");
  if (records->bins.empty()) out.Report(DiagnosticCode::kMissingDetail, std::string(kWhyNoTime));
  if (records->arcs.empty() && !records->bins.empty()) {
    out.Report(
        DiagnosticCode::kUncheckedBinary,
        fmt::format("{} holds no calls, so there is no telling whether {} is the right build",
                    input.name(), program->path()));
  }
  if (ChangedAfter(program->path(), WrittenAt(input.seekable_descriptor(), input.path()))) {
    out.Report(DiagnosticCode::kUncheckedBinary, NewerBinaryWarning(program->path()));
  }
  GraphLoader loader(*records, *program, options.detail, out);
  loader.Run();
  if (options.detail.lines || options.detail.addresses) loader.AddCallSites();
}

}  // namespace fg
