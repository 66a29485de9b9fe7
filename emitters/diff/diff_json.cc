#include <algorithm>
#include <span>

#include "base/parallel.h"
#include "emitters/diff/diff_emitters.h"
#include "emitters/diff/numbers.h"
#include "emitters/diff/words.h"
#include "emitters/emit_options.h"
#include "emitters/explain/regression.h"
#include "emitters/json_writer.h"

namespace fg {
namespace {

class DiffJsonWriter {
 public:
  DiffJsonWriter(const Comparison& comparison, Output& out)
      : comparison_(comparison), out_(out), json_(out) {}

  void Write(const Diff& diff, const EmitOptions& options,
             std::span<const FunctionDiff* const> functions) {
    json_.StartObject();
    json_.Member("metric").MetricObject(comparison_.metric());
    json_.Member("basis").Text(comparison_.options.normalize ? "shares" : "absolute");
    json_.Member("noise").Text(DescribeNoise(comparison_));
    json_.Member("matched").Number(PlainNumber(comparison_.matched));
    for (const Side side : kSides) WriteSide(side);
    WriteChange("change", comparison_.total);
    WriteElapsed();
    json_.Member("functions").StartArray();
    WriteFunctions(functions);
    json_.EndArray();
    WriteIngredients(diff, options, json_);
    json_.Member("diagnostics").Diagnostics(comparison_.diagnostics);
    json_.EndObject();
  }

 private:
  /// Writes the elements of an open array, in pieces that are spelled side by side.
  void WriteFunctions(std::span<const FunctionDiff* const> functions) {
    constexpr std::size_t kPerPiece = 256;
    std::vector<std::string> pieces(functions.size() / kPerPiece + 1);
    ParallelFor(pieces.size(), comparison_.options.jobs, [&](std::size_t piece) {
      Output text;
      DiffJsonWriter writer(comparison_, text);
      const std::size_t end = std::min(functions.size(), (piece + 1) * kPerPiece);
      for (std::size_t i = piece * kPerPiece; i < end; ++i) {
        if (i > 0) text.Put(',');
        writer.json_.Reset(text);
        writer.WriteFunction(*functions[i]);
      }
      pieces[piece] = text.Take();
    });
    for (const std::string& piece : pieces) out_.Write(piece);
  }

  void StartSide(Side side) {
    json_.Text(SideName(side));
    json_.StartObject();
  }

  void WriteSide(Side side) {
    const Metric& metric = comparison_.calibration.metrics[side];
    StartSide(side);
    json_.Member("runs").Uint64(comparison_.calibration.runs[side]);
    json_.Member("total").Number(PlainCost(comparison_.totals[side], metric));
    if (IsPerUnit(comparison_))
      json_.Member("per").Number(PlainNumber(MeanWork(comparison_, side)));
    if (metric != comparison_.metric()) json_.Member("metric").MetricObject(metric);
    json_.EndObject();
  }

  /// In nanoseconds.
  void WriteElapsed() {
    json_.Member("elapsed");
    if (!comparison_.elapsed) {
      json_.Null();
      return;
    }
    const Change elapsed = comparison_.elapsed->Judge();
    json_.StartObject();
    json_.Member("before").Number(PlainNumber(elapsed.before));
    json_.Member("after").Number(PlainNumber(elapsed.after));
    json_.Member("delta").Number(PlainNumber(elapsed.delta()));
    json_.Member("margin").Number(PlainNumber(elapsed.margin));
    json_.Member("verdict").Text(VerdictWords().Key(elapsed.verdict));
    json_.EndObject();
  }

  void WriteChange(const char* key, const Change& change) {
    json_.Member(key).StartObject();
    json_.Member("delta").Number(PlainCompared(change.delta(), comparison_));
    json_.Member("margin").Number(PlainCompared(change.margin, comparison_));
    json_.Member("verdict").Text(comparison_.words.Key(change.verdict));
    json_.EndObject();
  }

  void WriteRecorded(Side side, const FunctionDiff::Recorded& recorded) {
    const Metric& metric = comparison_.calibration.metrics[side];
    StartSide(side);
    json_.Member("self").Number(PlainCost(recorded.self, metric));
    json_.Member("inclusive").Number(PlainCost(recorded.inclusive, metric));
    if (recorded.calls) json_.Member("calls").Number(PlainNumber(*recorded.calls));
    json_.EndObject();
  }

  void WriteFunction(const FunctionDiff& diff) {
    const Profile& tables = comparison_.catalog.tables();
    const Function& function = tables.functions[diff.function];
    const std::string& former_name = comparison_.catalog.entries[diff.function].former_name;
    json_.StartObject();
    json_.Member("name").Text(function.name);
    json_.Member("module").TextOrNull(tables.modules[function.module].path);
    json_.Member("file").TextOrNull(tables.files[function.file]);
    if (!former_name.empty()) json_.Member("former_name").Text(former_name);
    json_.Member("verdict").Text(comparison_.words.Key(diff.verdict));
    if (diff.inlined) json_.Member("inlined").Bool(true);
    if (diff.estimated) json_.Member("estimated").Bool(true);
    for (const Side side : kSides) WriteRecorded(side, diff.recorded[side]);
    json_.Member("change").StartObject();
    WriteChange("self", diff.self);
    WriteChange("inclusive", diff.inclusive);
    json_.EndObject();
    json_.EndObject();
  }

  const Comparison& comparison_;
  Output& out_;
  JsonWriter json_;
};

}  // namespace

void EmitDiffJson(const DiffView& view, const EmitOptions& options, Output& out) {
  if (MissesNoise(view.diff.comparison())) options.note(DescribeNoise(view.diff.comparison()));
  DiffJsonWriter(view.diff.comparison(), out)
      .Write(view.diff, options, RankedFunctions(view, options.top, Audience::kPrograms));
  out.Put('\n');
}

}  // namespace fg
