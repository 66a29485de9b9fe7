#include "cli/record/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <csignal>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/write_flags.h"
#include "model/activity.h"
#include "model/heap_metrics.h"
#include "model/schemas/pprof_fields.h"
#include "sampler/perf/events.h"

namespace fg {
namespace {

CommandInfo Describe() {
  return {.name = "fg-record",
          .summary = "profile a program, with no rebuild and no privileges",
          .usage = "[-F HZ] [-o FILE]... [options] {-- COMMAND... | -p PID}",
          .epilogue =
              "Without -o or -t, the recording goes to profile.fgs. An .fgs file always holds all "
              "of it;\n"
              "the other types take fg-convert's options.\n"
              "Exit status: the command's, or 128 plus the signal that ended it; 1 failure, 2 "
              "wrong usage."};
}

std::chrono::nanoseconds ParseDuration(std::string_view flag, std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
      {{"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {"", 1e9}});
  constexpr double kLongest = 1e18;
  for (const auto& [suffix, nanoseconds] : kUnits) {
    std::string_view number = text;
    const auto count = ConsumeSuffix(number, suffix) ? ParseDouble(number) : std::nullopt;
    if (count && *count > 0 && *count * nanoseconds < kLongest) {
      return std::chrono::nanoseconds(static_cast<std::int64_t>(*count * nanoseconds));
    }
  }
  throw UsageError(
      fmt::format("{} takes seconds, or a time such as 500ms or 2m, not {}", flag, Excerpt(text)));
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

/// As in 64K or 1.5GiB; zero for anything else.
std::int64_t ParseByteSize(const std::string& text) {
  constexpr std::string_view kPrefixes = "kmgt";
  constexpr double kMost = 1e18;
  const std::string lower = ToLower(text);
  std::string_view number = lower;
  if (!ConsumeSuffix(number, "ib")) ConsumeSuffix(number, "b");
  const int power = number.empty() ? 0 : static_cast<int>(kPrefixes.find(number.back()) + 1);
  if (power > 0) number.remove_suffix(1);
  const double bytes = std::ldexp(ParseDouble(number).value_or(0), 10 * power);
  return bytes > 0 && bytes < kMost ? static_cast<std::int64_t>(bytes) : 0;
}

std::int64_t ParseHeapInterval(const std::string& text) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 30;
  const std::int64_t bytes = ParseByteSize(text);
  if (bytes > 0 && bytes <= kLongest) return bytes;
  throw UsageError(fmt::format("--heap-interval takes bytes from 1 to 1024M, such as 64K, not {}",
                               Excerpt(text)));
}

/// A key that is given again takes the later value.
void AddLabel(const std::string& text, LabelList& labels) {
  constexpr std::array kOurs{kStateLabel,         kWaitedForLabel,  kIdleLabel,
                             kEstimatedLabel,     pprof::kPidLabel, pprof::kTidLabel,
                             pprof::kCommandLabel};
  std::string_view value = text;
  const std::string_view key = TakeUntil(value, '=');
  if (key.empty() || value.empty()) {
    throw UsageError(
        fmt::format("--label takes KEY=VALUE, as in service=api, not {}", Excerpt(text)));
  }
  if (std::ranges::count(kOurs, key) > 0) {
    throw UsageError(fmt::format("--label: fgkit sets {} itself; choose another key", key));
  }
  std::erase_if(labels, [key](const auto& label) { return label.first == key; });
  labels.emplace_back(key, value);
  std::ranges::sort(labels);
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
  flags.Value(
      "--duration", "SECONDS", "Stop after this long; a COMMAND is then sent SIGTERM",
      [&](const std::string& text) { options.duration = ParseDuration("--duration", text); });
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

void AddFleetFlags(Flags& flags, RecordRequest& request) {
  flags.Value("--every", "SECONDS", "Write a file for each period of this length, such as 60s",
              [&](const std::string& text) {
                request.record.every = ParseDuration("--every", text);
                if (*request.record.every >= std::chrono::milliseconds(100)) return;
                throw UsageError(fmt::format("--every takes 100ms or more, not {}", Excerpt(text)));
              });
  flags.Value("--max-disk", "BYTES",
              "With --every, remove the oldest files to stay within BYTES, such as 500M",
              [&](const std::string& text) {
                request.max_disk = ParseByteSize(text);
                if (request.max_disk > 0) return;
                throw UsageError(fmt::format("--max-disk takes bytes, such as 500M or 2G, not {}",
                                             Excerpt(text)));
              });
  flags.Value("--label", "KEY=VALUE", "Store this label with every sample; may be repeated",
              [&](const std::string& text) { AddLabel(text, request.labels); });
}

void Check(const RecordRequest& request) {
  const RecordOptions& options = request.record;
  if (request.max_disk != 0 && !options.every) {
    throw UsageError("--max-disk limits the files of --every, which is not given");
  }
  if (options.every && options.heap) {
    throw UsageError(
        "--every and --heap do not go together, since peaks and leaks do not add up over periods; "
        "with --heap alone, each SIGUSR1 writes a file of what is live");
  }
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
  AddFleetFlags(flags, request);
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
    PrintNote(request.doctor
                  ? name + " has no effect with --doctor"
                  : fmt::format("{} has no effect on {}, which holds the whole "
                                "recording; give it to fg-convert",
                                name, request.record.every ? "a file of --every" : "an .fgs file"));
  }
}

}  // namespace fg
