#include "sampler/attachment.h"

#include <fmt/format.h>

#include "sampler/perf/perf_backend.h"
#include "sampler/preload.h"
#include "sampler/ptrace/ptrace_backend.h"
#include "sampler/timer/timer_backend.h"

namespace fg {
namespace {

std::unique_ptr<Backend> MakeBackend(BackendKind kind, const BackendContext& context) {
  const RecordOptions& options = context.options;
  if (!options.events.empty() && kind != BackendKind::kPerf) {
    throw Unavailable({"it counts no events", "-e needs perf"});
  }
  switch (kind) {
    case BackendKind::kPerf:
      return MakePerfBackend(context);
    case BackendKind::kTimer:
      return MakeTimerBackend(context);
    case BackendKind::kPtrace:
      break;
  }
  return MakePtraceBackend(context);
}

}  // namespace

Attachment Attach(BackendKind kind, const BackendContext& context, const SignalQueue& signals,
                  Environment environment) {
  const RecordOptions& options = context.options;
  Attachment attachment{.kind = kind, .backend = MakeBackend(kind, context)};
  MergeEnvironments(environment, attachment.backend->environment());
  attachment.target = options.command.empty()
                          ? std::make_unique<Target>(options.pid)
                          : std::make_unique<Target>(options.command, environment, signals);
  attachment.backend->Attach(*attachment.target);
  return attachment;
}

Attachment AttachBest(const BackendContext& context, const SignalQueue& signals,
                      const Environment& environment) {
  const std::optional<BackendKind> named = context.options.backend;
  std::string reasons;
  for (const BackendKind kind : kBackends) {
    if (named && kind != *named) continue;
    try {
      return Attach(kind, context, signals, environment);
    } catch (const Unavailable& refusal) {
      if (named) {
        throw Error(
            fmt::format("the {} back end cannot be used: {}", BackendName(kind), refusal.what()));
      }
      reasons += fmt::format("\n{}: {}", BackendName(kind), refusal.what());
    }
  }
  throw Error("no back end can record this:" + reasons);
}

}  // namespace fg
