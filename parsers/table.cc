#include <fmt/format.h>

#include <array>

#include "base/errors.h"
#include "base/text.h"
#include "fgkit/parser.h"
#include "parsers/call_graphs/dot.h"
#include "parsers/call_graphs/pstats.h"
#include "parsers/call_graphs/vtune_gprof_cc.h"
#include "parsers/callgrind/callgrind.h"
#include "parsers/dumps/bcc.h"
#include "parsers/dumps/bpftrace.h"
#include "parsers/dumps/dtrace.h"
#include "parsers/dumps/eu_stack.h"
#include "parsers/dumps/gdb.h"
#include "parsers/dumps/goroutines.h"
#include "parsers/dumps/proc_stack.h"
#include "parsers/firefox/firefox.h"
#include "parsers/folded.h"
#include "parsers/gmon/gmon.h"
#include "parsers/gprof/gprof.h"
#include "parsers/heap/dhat.h"
#include "parsers/heap/heaptrack.h"
#include "parsers/heap/jemalloc.h"
#include "parsers/jfr/jfr.h"
#include "parsers/json/chrome.h"
#include "parsers/json/cpuprofile.h"
#include "parsers/json/gprof2dot.h"
#include "parsers/json/speedscope.h"
#include "parsers/native/native.h"
#include "parsers/otf2/otf2.h"
#include "parsers/otlp/otlp.h"
#include "parsers/perf_data/perf_data.h"
#include "parsers/perf_script/perf_script.h"
#include "parsers/phoronix/phoronix.h"
#include "parsers/pprof/pprof.h"
#include "parsers/reports/massif.h"
#include "parsers/reports/nsys.h"
#include "parsers/reports/nvprof.h"
#include "parsers/reports/perf_report/perf_report.h"
#include "parsers/reports/toplev.h"
#include "parsers/reports/vtune_top_down.h"
#include "parsers/simpleperf/simpleperf.h"
#include "parsers/stackprof/stackprof.h"
#include "parsers/sysprof_capture/sysprof_capture.h"
#include "parsers/traces/function_graph.h"
#include "parsers/traces/strace.h"
#include "parsers/trees/etrace.h"
#include "parsers/trees/ghc.h"
#include "parsers/trees/macos_sample.h"
#include "parsers/unread.h"
#include "parsers/xml/sysprof.h"
#include "parsers/xml/xctrace.h"

namespace fg {

ParserTable BuiltInParsers() {
  // The usual formats come first, so that detection stops there at little cost.
  static constexpr std::array kTable = {
      kNativeParser,       kPerfDataParser,
      kPprofParser,        kPerfScriptParser,
      kCallgrindParser,    kFoldedParser,
      kGprofParser,        kGmonParser,
      kPprofLegacyParser,  kGdbParser,
      kEuStackParser,      kProcStackParser,
      kStraceParser,       kFunctionGraphParser,
      kBpftraceParser,     kDtraceParser,
      kChromeTraceParser,  kCpuProfileParser,
      kSpeedscopeParser,   kMassifParser,
      kPerfReportParser,   kVtuneTopDownParser,
      kVtuneGprofCcParser, kSysprofParser,
      kXctraceParser,      kToplevParser,
      kNsysParser,         kNvprofParser,
      kDotParser,          kGprof2dotJsonParser,
      kPstatsParser,       kBccParser,
      kGoroutinesParser,   kHeaptrackParser,
      kJemallocParser,     kDhatParser,
      kFirefoxParser,      kJfrParser,
      kOtlpParser,         kSimpleperfParser,
      kOtf2Parser,         kEtraceParser,
      kMacosSampleParser,  kGhcParser,
      kPhoronixParser,     kSysprofCaptureParser,
      kStackprofParser,    kUnreadParser,
  };
  return kTable;
}

const Parser& FindParser(std::string_view name, ParserTable table) {
  std::vector<std::string_view> names;
  for (const Parser& parser : table) {
    if (parser.name == name) return parser;
    for (const std::string_view alias : SplitWords(parser.aliases)) {
      if (alias == name) return parser;
    }
    if (!parser.summary.empty()) names.push_back(parser.name);
  }
  throw UnknownChoice("input format", name, names);
}

const Parser* DetectParser(std::string_view head, ParserTable table) {
  const Parser* surest = nullptr;
  Confidence best = Confidence::kNo;
  for (const Parser& parser : table) {
    const Confidence confidence = parser.sniff(head);
    if (confidence == Confidence::kCertain) return &parser;
    if (confidence > best) {
      best = confidence;
      surest = &parser;
    }
  }
  return surest;
}

}  // namespace fg
