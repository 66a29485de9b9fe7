#include "cli/record/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/write_flags.h"
#include "model/heap_metrics.h"
#include "sampler/perf/events.h"

namespace fg {
namespace {

CommandInfo Describe() {
  return {.name = "fg-record",
          .summary = "profile a program, with no rebuild and no privileges",
          .usage = "[-F HZ] [-o FILE]... [options] {-- COMMAND... | -p PID}",
          .examples = {{"fg-record -o out.svg -- ./app args", "Draw a flame graph of one run."},
                       {"fg-record -p 1234 --duration 10 -o app.fgs",
                        "Record a service for ten seconds, for fg-convert and fg-diff."},
                       {"fg-record --waits -o slow.html -- ./app",
                        "Show where threads block, and who held the lock."},
                       {"fg-record --heap -o mem.html -- ./app",
                        "Show what uses the memory, and what leaks."},
                       {"fg-record --doctor",
                        "Tell what works on this machine, and how to mend the rest."}},
          .epilogue =
              "Without -o or -t, the recording goes to profile.fgs. An .fgs file always holds all "
              "of it;\n"
              "the other types take fg-convert's options.\n"
              "Exit status: the command's, or 128 plus the signal that ended it; 1 failure, 2 "
              "wrong usage."};
}

std::chrono::nanoseconds ParseDuration(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
      {{"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"", 1e9}});
  constexpr double kLongest = 1e18;
  for (const auto& [suffix, nanoseconds] : kUnits) {
    std::string_view number = text;
    const auto count = ConsumeSuffix(number, suffix) ? ParseDouble(number) : std::nullopt;
    if (count && *count > 0 && *count * nanoseconds < kLongest) {
      return std::chrono::nanoseconds(static_cast<std::int64_t>(*count * nanoseconds));
    }
  }
  throw UsageError(fmt::format("--duration takes seconds, or a time such as 500ms or 2m, not {}",
                               Excerpt(text)));
}

int ParseSignal(std::string_view flag, const std::string& text) {
  constexpr auto kSignals = std::to_array<std::pair<std::string_view, int>>({{"usr1", SIGUSR1},
                                                                             {"usr2", SIGUSR2},
                                                                             {"hup", SIGHUP},
                                                                             {"quit", SIGQUIT},
                                                                             {"alrm", SIGALRM},
                                                                             {"prof", SIGPROF}});
  const std::string lower = ToLower(text);
  std::string_view name = lower;
  ConsumePrefix(name, "sig");
  const std::int64_t number = ParseInteger(name).value_or(0);
  if (number >= SIGRTMIN && number <= SIGRTMAX) return static_cast<int>(number);
  for (const auto& [known, signal] : kSignals) {
    if (name == known || number == signal) return signal;
  }
  throw UsageError(
      fmt::format("{} takes USR1, USR2, HUP, QUIT, ALRM, PROF or a real-time signal's "
                  "number, not {}",
                  flag, Excerpt(text)));
}

std::int64_t ParseHeapInterval(const std::string& text) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 30;
  const std::string lower = ToLower(text);
  std::string_view number = lower;
  if (!ConsumeSuffix(number, "ib")) ConsumeSuffix(number, "b");
  const int shift = ConsumeSuffix(number, "k") ? 10 : ConsumeSuffix(number, "m") ? 20 : 0;
  const std::int64_t count = ParseInteger(number).value_or(0);
  if (count > 0 && count <= kLongest >> shift) return count << shift;
  throw UsageError(fmt::format("--heap-interval takes bytes from 1 to 1024M, such as 64K, not {}",
                               Excerpt(text)));
}

void AddEvents(std::string_view list, std::vector<std::string>& events) {
  if (ParseDouble(list)) throw UsageError("-e names an event here; the threshold is --edge-thres");
  for (const std::string_view name : Split(list, ',')) {
    const std::string event = ParsePerfEvent(name).name;
    if (std::find(events.begin(), events.end(), event) == events.end()) events.push_back(event);
  }
}

void AddSamplingFlags(Flags& flags, RecordRequest& request) {
  RecordOptions& options = request.record;
  flags.Section("Sampling");
  flags.Integer("-F,--frequency,--rate", "HZ",
                fmt::format("Samples a second, for each thread (default {})", options.frequency), 1,
                RecordOptions::kMaxFrequency, [&](int hertz) {
                  options.frequency = hertz;
                  options.fixed_frequency = true;
                });
  flags.Choice("--backend", "NAME", "perf, timer or ptrace (default auto: the first that works)",
               {"auto", "perf", "timer", "ptrace"}, [&](const std::string& name) {
                 options.backend.reset();
                 for (const BackendKind kind : kBackends) {
                   if (BackendName(kind) == name) options.backend = kind;
                 }
               });
  flags.Switch("--waits", "Record where threads block and why, and who holds contended locks",
               options.waits);
  flags.Switch("--wall", "Record only elapsed time, idle threads included", options.wall);
  flags.Value("-e,--sample-event", "NAME",
              "Sample a perf event, such as cycles or page-faults; may be repeated",
              [&](const std::string& list) { AddEvents(list, options.events); });
  flags.Integer("--stack-size", "KIB",
                "How much of each stack to copy (default 256; perf: up to 60)", 1, 16 << 10,
                [&](int size) { options.stack_bytes = static_cast<std::size_t>(size) << 10U; });
  flags.Switch("--no-inline", "Leave out the frames of inlined functions",
               [&] { request.inlines = false; });
  flags.Value("--debug-dir", "DIR",
              "Look for debug files and unstripped programs in DIR; may be repeated",
              [&](const std::string& folder) {
                options.symbol_paths.debug_dirs.push_back(CheckedDebugDir(folder));
              });
  flags.Switch("--interpreter-frames",
               "Keep the Python interpreter's own functions among a script's",
               options.interpreter_frames);
  flags.Switch("--no-runtime-options", "Do not ask Node, the JVM and .NET to name their code",
               [&] { options.runtime_options = false; });
  flags.Switch("--doctor", "Record nothing; tell what works here, also for COMMAND if it is given",
               request.doctor);
}

void AddHeapFlags(Flags& flags, RecordOptions& options) {
  flags.Section("Memory");
  flags.Switch("--heap", "Record what allocates, what is live at the peak and what is never freed",
               options.heap);
  flags.Value("--heap-interval", "BYTES",
              "Mean bytes between samples of the heap; 1 records all (default: automatic)",
              [&](const std::string& text) { options.heap_interval = ParseHeapInterval(text); });
  flags.Value("--snapshot-signal", "SIGNAL",
              "Write what is live to NAME.heap-N.fgs when fg-record gets SIGNAL (default USR1)",
              [&](const std::string& name) {
                options.snapshot_signal = ParseSignal("--snapshot-signal", name);
              });
  flags.Suggest({"USR1", "USR2", "HUP"});
}

/// What only makes sense for the heap asks for it. Returns whether the metric `shown` is its.
bool SettleHeapOptions(RecordOptions& options, std::string_view shown) {
  const bool shows_heap = IsHeapMetricName(shown) || shown == kTouchedMemory;
  options.heap |= shows_heap || options.heap_interval != 0 || options.snapshot_signal != 0;
  const int toggle = options.paused && options.toggle_signal == 0 ? SIGUSR2 : options.toggle_signal;
  if (options.snapshot_signal != 0 && options.snapshot_signal == toggle) {
    throw UsageError("--snapshot-signal and --toggle-signal must differ");
  }
  if (options.heap && options.snapshot_signal == 0 && toggle != SIGUSR1) {
    options.snapshot_signal = SIGUSR1;
  }
  return shows_heap;
}

void AddServiceFlags(Flags& flags, RecordOptions& options) {
  flags.Section("Services");
  flags.Integer("-p,--pid", "PID", "Record a running process and its children, until Ctrl-C", 1,
                INT_MAX, [&](int pid) { options.pid = pid; });
  flags.Value("--duration", "SECONDS", "Stop after this long; a COMMAND is then sent SIGTERM",
              [&](const std::string& text) { options.duration = ParseDuration(text); });
  flags.Switch("--paused",
               "Wait for the toggle signal, or for fg_record_start() of <fgkit/record.h>",
               options.paused);
  flags.Value("--toggle-signal", "SIGNAL",
              "Pause or resume when fg-record gets SIGNAL (USR2 with --paused)",
              [&](const std::string& name) {
                options.toggle_signal = ParseSignal("--toggle-signal", name);
              });
  flags.Suggest({"USR1", "USR2", "HUP"});
}

void Check(const RecordRequest& request) {
  const RecordOptions& options = request.record;
  if (options.pid != 0 && !options.command.empty())
    throw UsageError("give a command or -p, not both");
  if (options.pid == 0 && options.command.empty() && !request.doctor) {
    throw UsageError("there is nothing to record; try `fg-record -o out.svg -- ./app`, or --help");
  }
  if (options.watches_waits() && !options.events.empty()) {
    throw UsageError(
        fmt::format("{} and -e do not go together", options.wall ? "--wall" : "--waits"));
  }
  if (!options.events.empty() &&
      options.backend.value_or(BackendKind::kPerf) != BackendKind::kPerf) {
    throw UsageError("-e needs the perf back end");
  }
}

}  // namespace

std::optional<RecordRequest> ParseRecordRequest(const Arguments& arguments) {
  RecordRequest request{.flags = std::make_unique<Flags>(Describe())};
  RecordOptions& options = request.record;
  Flags& flags = *request.flags;
  flags.TrailingCommand(options.command);
  AddSamplingFlags(flags, request);
  AddHeapFlags(flags, options);
  AddServiceFlags(flags, options);
  AddWriteFlags(flags, request.write, false);
  if (!flags.Parse(arguments)) return std::nullopt;

  // In perf record, --event is -e; here it also chooses among the events that were recorded.
  const std::string& shown = request.write.transforms.event;
  const bool shows_heap = SettleHeapOptions(options, shown);
  options.waits |=
      shown == "wait" || shown == "lock-held" || (shown == "wall-clock" && !options.wall);
  if (!shows_heap && options.events.empty() && !options.watches_waits() && !shown.empty() &&
      shown != "cpu-clock") {
    AddEvents(shown, options.events);
  }
  Check(request);
  if (!options.events.empty()) options.backend = BackendKind::kPerf;
  if (options.paused && options.toggle_signal == 0) options.toggle_signal = SIGUSR2;
  return request;
}

void NoteUnusedFlags(const RecordRequest& request, const WritePlan* plan) {
  if (plan != nullptr) {
    plan->NoteUnusedFlags(*request.flags);
    return;
  }
  const auto is_any = [](std::string_view name, std::string_view list) {
    return std::ranges::count(SplitWords(list), name) > 0;
  };
  std::set<std::string> told;
  for (const FlagSpec* flag : request.flags->given()) {
    const std::string name = LastName(flag->names);
    const bool is_heeded =
        request.doctor
            ? is_any(name, "--doctor --pid --sample-event --event --wall --waits --quiet")
            : is_any(flag->section, "Sampling Memory Services") ||
                  is_any(name, "--output --type --quiet --rules") ||
                  (name == "--event" && request.record.events.size() == 1);
    if (is_heeded || !told.insert(name).second) continue;
    PrintNote(name + (request.doctor ? " has no effect with --doctor"
                                     : " has no effect on an .fgs file, which holds the whole "
                                       "recording; give it to fg-convert"));
  }
}

}  // namespace fg
