#include <fmt/format.h>

#include <cmath>

#include "emitters/emit_options.h"
#include "emitters/explain/explain.h"
#include "emitters/json_writer.h"
#include "model/metrics.h"

namespace fg {
namespace {

class FindingsWriter {
 public:
  FindingsWriter(const View& view, Output& out) : view_(view), json_(out) {}

  void Write(const explain::Explanation& explanation) {
    json_.StartObject();
    json_.Member("findings").StartArray();
    for (const explain::Finding& finding : explanation.findings) WriteFinding(finding);
    json_.EndArray();
    WriteLines("hot_lines", explanation.hot_lines);
    const Metric& metric = view_.profile->metrics[view_.metric];
    json_.Member("metric").MetricObject(metric);
    json_.Member("total").Cost(view_.whole, metric);
    json_.Member("samples").Count(SampleCountOf(*view_.profile, view_.metric));
    json_.Member("estimated").Bool(view_.profile->info.estimated || !view_.profile->has_stacks());
    json_.Member("diagnostics").Diagnostics(DiagnosticsOf(view_));
    json_.EndObject();
  }

 private:
  /// Rounded down, so that shares never sum to more than the whole.
  void WriteShare(const char* key, double share) {
    json_.Member(key).Number(fmt::format("{}", std::floor(share * 1e4 + 1e-9) / 1e4));
  }

  void WriteLocation(const explain::Location& location) {
    json_.Member("function").TextOrNull(location.function);
    json_.Member("file").TextOrNull(location.file);
    location.line != 0 ? json_.Member("line").Uint(location.line) : json_.Member("line").Null();
  }

  void WriteLines(const char* key, const std::vector<explain::CostlyLine>& lines) {
    json_.Member(key).StartArray();
    for (const explain::CostlyLine& line : lines) {
      json_.StartObject();
      WriteLocation(line.at);
      WriteShare("share", line.share);
      json_.EndObject();
    }
    json_.EndArray();
  }

  void WritePath(const std::vector<std::string>& path) {
    json_.Member("path").StartArray();
    for (const std::string& name : path) json_.Text(name);
    json_.EndArray();
  }

  void WriteFinding(const explain::Finding& finding) {
    json_.StartObject();
    json_.Member("rule").Text(finding.rule);
    WriteShare("share", finding.share);
    WriteShare("saving", finding.saving);
    json_.Member("metric").Text(view_.profile->metrics[finding.metric].name);
    WriteLocation(finding.at);
    json_.Member("summary").Text(finding.summary);
    json_.Member("advice").Text(finding.advice);
    json_.Member("command").Text(finding.command);
    WritePath(finding.path);
    WriteLines("others", finding.others);
    if (finding.holder) {
      json_.Member("holder").StartObject();
      WriteLocation(*finding.holder);
      WritePath(finding.holder_path);
      json_.EndObject();
    }
    if (!finding.stalls.empty()) {
      json_.Member("stalls").StartArray();
      for (const explain::Stall& stall : finding.stalls) {
        json_.StartObject();
        json_.Member("start").Int64(stall.start);
        json_.Member("duration").Int64(stall.duration);
        json_.EndObject();
      }
      json_.EndArray();
    }
    json_.EndObject();
  }

  const View& view_;
  JsonWriter json_;
};

}  // namespace

void EmitExplainJson(const View& view, const EmitOptions& options, Output& out) {
  FindingsWriter(view, out).Write(ExplanationOf(view, options));
  out.Put('\n');
}

}  // namespace fg
