#include "parsers/unread.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "parsers/common/csv.h"
#include "parsers/common/sniffing.h"
#include "parsers/xml/document.h"

namespace fg {
namespace {

using std::string_view_literals::operator""sv;

struct UnreadFormat {
  std::string_view what;
  std::string_view advice;
  std::string_view magic;
  bool (*matches)(std::string_view head) = nullptr;  ///< For a format with no magic number.
};

/// The master file maps streams to processes in hex, as in "1:10,12". Definitions start with the
/// version, and events with a time and a process.
bool IsOtf(std::string_view head) {
  constexpr std::string_view kHex = "0123456789abcdef";
  const std::string_view first = TakeLine(head);
  const std::size_t end = first.find_first_not_of(kHex);
  if (first.starts_with("DV1.") || first.starts_with("DEFVERSION 1.")) return true;
  if (first.empty() || end == 0) return false;
  if (end == std::string_view::npos)
    return head.starts_with('*') && ParseHex(TakeLine(head).substr(1));
  const auto is_mapping = [](std::string_view line) {
    return ParseHex(TakeUntil(line, ':')) && !line.empty() &&
           line.find_first_not_of("0123456789abcdef,") == std::string_view::npos;
  };
  return is_mapping(first) && (head.empty() || is_mapping(TakeLine(head)));
}

bool IsXctraceContents(std::string_view head) { return XmlRootName(head) == "trace-toc"; }

bool IsBpftraceJson(std::string_view head) {
  return TrimLeft(head).starts_with(R"({"type": "attached_probes")");
}

bool IsOtherFtrace(std::string_view head) {
  const std::string_view first = TakeLine(head);
  return first == "# tracer: function" || first == "# tracer: nop";
}

bool IsStraceSummary(std::string_view head) {
  return TrimLeft(head).starts_with("% time     seconds  usecs/call");
}

bool IsVtuneHotspots(std::string_view head) {
  return HeadingKey(TakeLine(head)).starts_with("functioncputimecputime");
}

bool IsNsysTrace(std::string_view head) {
  return HasLine(head, "CorrId", [](std::string_view line) {
    return HeadingKey(line).starts_with("startnsdurationnscorrid");
  });
}

bool IsMsPrint(std::string_view head) {
  return HasLine(head,
                 "ms_print arguments:", [](auto line) { return line.starts_with("ms_print"); });
}

bool IsCallgrindAnnotate(std::string_view head) {
  return HasLine(head, "Profile data file '",
                 [](auto line) { return line.starts_with("Profile data file '"); });
}

bool IsPrintedPstats(std::string_view head) {
  return HasLine(head, "filename:lineno(function)",
                 [](auto line) { return TakeWord(line) == "ncalls"; });
}

/// The heading of print_callers() or print_callees().
bool IsPrintedPstatsCalls(std::string_view head) {
  const auto is_heading = [](std::string_view line) {
    return TakeWord(line) == "Function" &&
           (Trim(line) == "was called by..." || Trim(line) == "called...");
  };
  return HasLine(head, "was called by...", is_heading) || HasLine(head, "called...", is_heading);
}

bool IsPerfAnnotate(std::string_view head) {
  return HasLine(head, "Source code & Disassembly of ", [](auto line) {
    TakeWord(line);  // Percent, Samples or Period.
    return TakeWord(line) == "|" && TakeWord(line) == "Source";
  });
}

bool IsPprofReport(std::string_view head) {
  return HasLine(head, "Showing nodes accounting for ",
                 [](auto line) { return line.starts_with("Showing nodes"); });
}

bool IsStackprofReport(std::string_view head) {
  return HasLine(head, "(pct)     FRAME", [](auto line) { return TakeWord(line) == "TOTAL"; });
}

bool IsOtf2Print(std::string_view head) { return TrimLeft(head).starts_with("=== OTF2-PRINT ==="); }

bool IsPerfStat(std::string_view head) {
  return HasLine(head, "Performance counter stats for ",
                 [](auto line) { return TakeWord(line) == "Performance"; });
}

bool IsJavaThreadDump(std::string_view head) {
  return HasLine(head, "Full thread dump ",
                 [](auto line) { return line.starts_with("Full thread dump "); });
}

bool IsGoTrace(std::string_view head) {
  return head.starts_with("go 1.") && Contains(head.substr(0, 16), " trace\0"sv);
}

/// The anchor.xml of a .cubex, which is a tar, or an older .cube.
bool IsCube(std::string_view head) { return XmlRootName(head) == "cube"; }

bool IsSvg(std::string_view head) { return XmlRootName(head) == "svg"; }

constexpr auto kFormats = std::to_array<UnreadFormat>({
    {"an OTF trace", "Record with Score-P, whose OTF2 traces are read", {}, IsOtf},
    {"a Cube profile, such as Score-P's profile.cubex",
     "Record a trace with SCOREP_ENABLE_TRACING=true, and give its traces.otf2",
     {},
     IsCube},
    {"a 7z archive", "Unpack it: 7z x FILE", "7z\xBC\xAF\x27\x1C"},
    {"a RAR archive", "Unpack it: unrar x FILE", "Rar!\x1A\x07"},
    {"an Nsight Systems (nsys) report",
     "Export its summary: nsys stats --report cuda_gpu_kern_sum --format csv FILE > kernels.csv",
     "NVIDIA Tegra Profiler Report"},
    {"an Nsight Compute (ncu) report",
     "For each kernel's time, record with: nsys profile --stats=true COMMAND > summary.txt",
     "NVR\0"sv},
    {"an SQLite database",
     "If nsys wrote it, export with: nsys stats --report cuda_gpu_kern_sum --format csv FILE > "
     "kernels.csv; if nvprof did: nvprof --csv --import-profile FILE --log-file kernels.csv",
     "SQLite format 3\0"sv},
    {"trace-cmd's trace.dat",
     "Export a function_graph trace with: trace-cmd report FILE > trace.txt",
     "\x17\x08\x44tracing"},
    {"part of a uftrace recording", "Export it with: uftrace dump --chrome -d FOLDER > trace.json",
     "Ftrace!\0"sv},
    {"an ELF program or library",
     "Name the program with --binary, beside its profile; or record it: fg-record -- PROGRAM",
     "\177ELF"},
    {"ms_print's text", "Give the file that ms_print read: massif.out.PID", {}, IsMsPrint},
    {"callgrind_annotate's text",
     "Give the file that it read: callgrind.out.PID",
     {},
     IsCallgrindAnnotate},
    {"the table that Python's cProfile prints",
     "Save the profile itself: python3 -m cProfile -o FILE app.py",
     {},
     IsPrintedPstats},
    {"the list of callers or callees that Python's pstats prints",
     "Give the file that pstats read, or save one: python3 -m cProfile -o FILE app.py",
     {},
     IsPrintedPstatsCalls},
    {"the output of perf annotate",
     "Give the perf.data that it read, or the output of: perf script",
     {},
     IsPerfAnnotate},
    {"a report of pprof",
     "Give the profile that pprof read, or save it: go tool pprof -proto SOURCE > profile.pb.gz",
     {},
     IsPprofReport},
    {"stackprof's report", "Give the dump that it read", {}, IsStackprofReport},
    {"otf2-print's text", "Give the trace that it read: traces.otf2", {}, IsOtf2Print},
    {"the output of perf stat",
     "It has no functions; record with: perf record -g COMMAND",
     {},
     IsPerfStat},
    {"a Java thread dump",
     "Record with async-profiler: asprof -d 30 -o collapsed -f profile.folded PID",
     {},
     IsJavaThreadDump},
    {"a Go execution trace",
     "Export a profile of its waits: go tool trace -pprof=sync FILE > profile.pb.gz",
     {},
     IsGoTrace},
    {"an SVG picture", "Give the profile that it was drawn from", {}, IsSvg},
    {"a V8 log", "Record with: node --cpu-prof app.js", "v8-version,"},
    {"bpftrace's JSON", "Run bpftrace without -f json", {}, IsBpftraceJson},
    {"an ftrace log of events, or of calls with no ends",
     "Record with the tracer function_graph: trace-cmd record -p function_graph COMMAND; trace-cmd "
     "report > trace.txt",
     {},
     IsOtherFtrace},
    {"the summary of strace -c",
     "Record with: strace -f -k -T -o FILE COMMAND",
     {},
     IsStraceSummary},
    {"VTune's hotspots report",
     "Export the call tree: vtune -R top-down -call-stack-mode all -format csv > tree.csv",
     {},
     IsVtuneHotspots},
    {"nsys's list of single launches",
     "Export its summary: nsys stats --report cuda_gpu_kern_sum --format csv FILE > kernels.csv",
     {},
     IsNsysTrace},
    {"the table of contents of an Instruments trace",
     "Export its samples: xctrace export --input FILE.trace --xpath "
     "'/trace-toc/run[1]/data/table[@schema=\"time-profile\"]' > profile.xml",
     {},
     IsXctraceContents},
});

const UnreadFormat* FindFormat(std::string_view head) {
  const auto found = std::ranges::find_if(kFormats, [&](const UnreadFormat& format) {
    return format.matches != nullptr ? format.matches(head) : head.starts_with(format.magic);
  });
  return found == kFormats.end() ? nullptr : &*found;
}

}  // namespace

Confidence SniffUnread(std::string_view head) {
  return FindFormat(head) != nullptr ? Confidence::kCertain : Confidence::kNo;
}

std::string AdviceOnUnread(Input& input) {
  const UnreadFormat* format = FindFormat(input.Peek(kSniffBytes));
  if (format == nullptr) return {};
  return fmt::format("{}: this is {}, which fgkit does not read. {}", input.name(), format->what,
                     format->advice);
}

void RefuseUnread(Input& input, const ParseOptions&, ProfileBuilder&) {
  const std::string advice = AdviceOnUnread(input);
  if (advice.empty()) throw UsageError("-f unread names no format that can be read");
  throw Error(advice);
}

}  // namespace fg
