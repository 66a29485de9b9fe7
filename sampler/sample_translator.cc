#include "sampler/sample_translator.h"

#include <utility>

#include "model/metrics.h"

namespace fg {

SampleTranslator::SampleTranslator(ProfileBuilder& builder, ProfileSettings settings)
    : builder_(builder), settings_(std::move(settings)) {
  builder_.info().command = settings_.command;
  builder_.info().thread_roots = true;
}

void SampleTranslator::AddEvents(std::span<const SampledEvent> events) {
  for (const SampledEvent& event : events) {
    Metric metric = PerfEventMetric(event.name, true);
    if (event.is_time) metric.unit = "nanoseconds";
    metrics_.push_back(builder_.AddMetric(metric));
  }
}

std::vector<FrameId> SampleTranslator::Resolve(const CodeLocation& location) {
  const CodeModule& code = *location.module;
  const ObjectFile* object = code.object();
  const ModuleId module =
      builder_.AddModule({.path = code.path(),
                          .build_id = object != nullptr ? object->build_id() : "",
                          .unreadable = !code.problem().empty()});
  if (!code.problem().empty())
    builder_.Report(DiagnosticCode::kUnusableBinary, UnusableBinaryNote(code.problem(), false));

  std::vector<SourceFrame> sources = code.Resolve(
      location.offset, settings_.inlines ? SymbolDetail::kInlines : SymbolDetail::kLines);
  if (sources.empty()) sources.emplace_back();
  std::vector<FrameId> frames;
  for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
    Frame frame{
        .function = builder_.AddFunction(source->name, module, builder_.AddFile(source->file)),
        .inlined = source->inlined};
    if (settings_.detail.lines && source->line != 0) {
      frame.file = builder_.AddFile(source->line_file);
      frame.line = source->line;
    }
    if (settings_.detail.addresses && object != nullptr) {
      frame.address_kind = AddressKind::kLinked;
      frame.address = code.Address(location.offset);
    }
    frames.push_back(builder_.AddFrame(frame));
  }
  return frames;
}

FrameId SampleTranslator::ResolveGenerated(const CodeLocation& location) {
  const std::string& path = location.module->path();
  JitNames& names = jit_names_.try_emplace(location.module, path).first->second;
  const std::string_view name = names.Find(location.offset);
  // Without a name, the same function in every process.
  const ModuleId module = builder_.AddModule(name.empty() ? "[anon]" : path);
  return builder_.AddFrame({.function = builder_.AddFunction(name, module)});
}

void SampleTranslator::AppendFrames(const CodeLocation& location, std::vector<FrameId>& frames) {
  if (location.module == nullptr) {
    frames.push_back(builder_.AddFrame({.function = builder_.AddFunction("")}));
  } else if (location.module->identity().kind == ModuleIdentity::Kind::kJit) {
    frames.push_back(ResolveGenerated(location));  // Never cached: its addresses are used again.
  } else {
    const auto [entry, added] = known_.try_emplace(location);
    if (added) entry->second = Resolve(location);
    frames.insert(frames.end(), entry->second.begin(), entry->second.end());
  }
}

Moment SampleTranslator::Translate(const UnwoundSample& sample, std::vector<FrameId>& frames) {
  frames.clear();
  for (auto location = sample.stack.rbegin(); location != sample.stack.rend(); ++location) {
    AppendFrames(*location, frames);
  }
  if (frames.empty()) AppendFrames({}, frames);
  const ThreadId thread = builder_.AddThread(
      {.name = std::string(sample.thread_name), .pid = sample.pid, .tid = sample.tid});
  return {.sample = {.thread = thread,
                     .metric = metrics_[sample.event],
                     .cut = sample.end != StackEnd::kComplete,
                     .value = sample.weight,
                     .count = 1},
          .time = sample.time};
}

void SampleTranslator::ExpireJitNames() {
  for (auto& [module, names] : jit_names_) names.Expire();
}

}  // namespace fg
