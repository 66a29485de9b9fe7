#include "emitters/json.h"

#include "emitters/json_writer.h"

namespace fg {
namespace {

void WriteFunction(const Profile& profile, const Metric& metric, const CallGraph::Node& node,
                   JsonWriter& json) {
  const Function& function = profile.functions[node.function];
  json.StartObject();
  json.Member("name").Text(function.name);
  json.Member("module").TextOrNull(profile.modules[function.module].path);
  json.Member("file").TextOrNull(profile.files[function.file]);
  json.Member("self").Cost(node.self, metric);
  json.Member("inclusive").Cost(node.inclusive, metric);
  if (node.calls) json.Member("calls").Count(node.calls);
  if (node.estimated) json.Member("estimated").Bool(true);
  json.EndObject();
}

void WriteCall(const Metric& metric, const CallGraph::Call& call, JsonWriter& json) {
  json.StartObject();
  json.Member("caller").Uint(call.caller);
  json.Member("callee").Uint(call.callee);
  json.Member("count").Count(call.count);
  json.Member("cost").Cost(call.cost, metric);
  if (call.bridged) json.Member("bridged").Bool(true);
  json.EndObject();
}

}  // namespace

void EmitJson(const View& view, const EmitOptions&, Output& out) {
  const CallGraph graph = GraphOf(view);
  const Metric& metric = view.profile->metrics[view.metric];
  JsonWriter json(out);
  json.StartObject();
  json.Member("metric").MetricObject(metric);
  json.Member("total").Cost(graph.total, metric);
  json.Member("whole").Cost(view.whole, metric);
  json.Member("samples").Count(graph.samples);
  json.Member("estimated").Bool(graph.estimated);
  json.Member("functions").StartArray();
  for (const CallGraph::Node& node : graph.nodes) WriteFunction(*view.profile, metric, node, json);
  json.EndArray();
  json.Member("calls").StartArray();
  for (const CallGraph::Call& call : graph.calls) WriteCall(metric, call, json);
  json.EndArray();
  json.Member("diagnostics").Diagnostics(DiagnosticsOf(view));
  json.EndObject();
  out.Write("\n");
}

}  // namespace fg
