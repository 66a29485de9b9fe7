#include "parsers/traces/strace.h"

#include <fmt/format.h>

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "model/units.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"

namespace fg {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kDay = 24 * 3600 * kSecond;

/// A line that strace itself began.
struct Event {
  enum class Kind : std::uint8_t { kCall, kResumed, kExit, kSignal };

  Kind kind = Kind::kCall;
  std::int64_t pid = 0;  ///< Zero if not printed.
  std::string_view stamp;
  std::string_view name;
};

/// Removes the columns of -f, -t, -r, -n and -i.
void TakeColumns(std::string_view& text, Event& event) {
  for (text = TrimLeft(text); !text.empty(); text = TrimLeft(text)) {
    std::string_view column;
    if (ConsumePrefix(text, "[pid ")) {
      column = TrimLeft(TakeUntil(text, ']'));
    } else if (text.starts_with('[') || text.starts_with("(+")) {
      TakeUntil(text, text.starts_with('[') ? ']' : ')');
    } else if (IsDigit(text.front())) {
      column = TakeWord(text);
      if (Contains(column, "<") && !column.ends_with('>')) TakeUntil(text, '>');  // -Y's "7<a b>".
    } else {
      return;
    }
    column = column.substr(0, column.find('<'));
    if (const auto pid = ParseInteger(column)) {
      event.pid = *pid;
    } else if (!column.empty()) {
      event.stamp = column;
    }
  }
}

std::optional<Event> ParseEvent(std::string_view text) {
  Event event;
  TakeColumns(text, event);
  if (text.starts_with("+++ ") || text.starts_with("--- ")) {
    event.kind = text.front() == '+' ? Event::Kind::kExit : Event::Kind::kSignal;
    return event;
  }
  if (ConsumePrefix(text, "<... ")) event.kind = Event::Kind::kResumed;
  std::size_t end = 0;
  while (end < text.size() &&
         ((text[end] >= 'a' && text[end] <= 'z') || IsDigit(text[end]) || text[end] == '_')) {
    ++end;
  }
  event.name = text.substr(0, end);
  const std::string_view follows = event.kind == Event::Kind::kCall ? "(" : " resumed>";
  if (end == 0 || !text.substr(end).starts_with(follows)) return std::nullopt;
  return event;
}

/// Whether `text` ends with a result, as in ")   = 3".
bool HasResult(std::string_view text) {
  const std::size_t equals = text.rfind(" = ");
  if (equals == std::string_view::npos || equals + 3 == text.size()) return false;
  const char first = text[equals + 3];
  return TrimRight(text.substr(0, equals)).ends_with(')') &&
         (IsDigit(first) || first == '-' || first == '?');
}

bool IsInterrupted(std::string_view text) {
  return text.ends_with("<unfinished ...>") || text.ends_with("<detached ...>");
}

/// The "<0.000123>" of -T, in nanoseconds. With -y, a result such as "3</dev/0>" ends alike.
std::optional<std::int64_t> ParseDuration(std::string_view text) {
  std::string_view word = TakeLastWord(text);
  if (!ConsumePrefix(word, "<") || !ConsumeSuffix(word, ">")) return std::nullopt;
  return ParseDecimal(word, 9);
}

/// Reads "/lib/libc.so.6(read+0x4f) [0xf838f]". Other text is the unwinder's complaint.
std::optional<Place> ParseFrame(std::string_view text) {
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(") [0x");
  if (close == std::string_view::npos || open > close) return std::nullopt;
  Place place{.name = SymbolOf(text.substr(open + 1, close - open - 1)),
              .module = text.substr(0, open),
              .file_of_line_only = true};
  if (const std::size_t at = text.find("] at ", close); at != std::string_view::npos) {
    SetSourceLine(text.substr(at + 5), place);
  }
  return place;
}

/// Turns the stamps of -t, -tt, -ttt and -r into nanoseconds that keep rising.
class Clock {
 public:
  std::optional<std::int64_t> Read(std::string_view stamp) {
    const bool time_of_day = Contains(stamp, ":");
    std::int64_t minutes = 0;
    for (int part = 0; time_of_day && part < 2; ++part) {
      const auto number = ParseInteger(TakeUntil(stamp, ':'));
      if (!number || *number < 0 || *number >= 60) return std::nullopt;
      minutes = minutes * 60 + *number;
    }
    const std::optional<std::int64_t> nanoseconds = ParseDecimal(stamp, 9);
    if (!nanoseconds) return std::nullopt;
    if (!time_of_day) {
      const bool relative = *nanoseconds < 365 * kDay;
      return now_ = relative ? CheckedAdd(now_, *nanoseconds) : *nanoseconds;
    }
    const std::int64_t today = CheckedAdd(now_ - now_ % kDay, *nanoseconds);
    const std::int64_t time = CheckedAdd(today, minutes * 60 * kSecond);
    return now_ = time < now_ - kDay / 2 ? CheckedAdd(time, kDay) : time;
  }

 private:
  std::int64_t now_ = 0;
};

class StraceReader {
 public:
  StraceReader(Input& input, const ParseOptions& options, ProfileBuilder& out)
      : input_(input),
        detail_(options.detail),
        out_(out),
        calls_(out.AddMetric({.name = "calls", .unit = "calls"})) {}

  void Run() {
    LineReader lines(input_);
    std::int64_t foreign_lines = 0;
    Position first_foreign;
    for (std::string_view line; lines.Next(line);) {
      line = Trim(line);
      if (ConsumePrefix(line, "> ")) {
        ReadFrame(line);
      } else if (const std::optional<Event> event = ParseEvent(line)) {
        ReadEvent(*event, line);
      } else if (awaits_result_) {
        ReadEnding(line);  // The program wrote to the same stream in the middle of the line.
      } else if (!line.empty() && !line.starts_with("strace: ")) {
        if (foreign_lines++ == 0) first_foreign = lines.position();
      }
    }
    EndCall();
    while (!suspended_.empty()) Add(*TakeSuspended(suspended_.begin()->first));
    if (foreign_lines > 0) {
      out_.Report(DiagnosticCode::kPartNotShown,
                  fmt::format("{}: left out {} that strace did not write as a call", input_.name(),
                              Plural(foreign_lines, "line")),
                  foreign_lines, first_foreign);
    }
  }

 private:
  struct Call {
    FrameId frame{};
    std::int64_t pid = 0;
    std::optional<std::int64_t> start;
    std::optional<std::int64_t> duration;
    bool cut = false;
    bool returned = true;
  };

  void ReadEvent(const Event& event, std::string_view line) {
    EndCall();
    const auto time = detail_.timeline ? clock_.Read(event.stamp) : std::nullopt;
    if (event.kind == Event::Kind::kSignal) return;
    // The stack of a call that never returns is printed after the notice of the exit.
    call_ = TakeSuspended(event.pid);
    if (event.kind == Event::Kind::kExit) {
      if (call_) call_->returned = true;
      return;
    }
    const FrameId frame = names_.Get(event.name, [&] {
      return AddPlace({.name = event.name, .module = "[syscall]"}, {}, out_);
    });
    // On stderr, strace prints pids only while it traces more than one process.
    if (!call_ && event.kind == Event::Kind::kResumed && !suspended_.empty()) {
      call_ = TakeSuspended(event.pid == 0 ? suspended_.begin()->first : 0);
    }
    if (call_ && event.kind == Event::Kind::kCall) Add(*std::exchange(call_, std::nullopt));
    if (!call_) call_ = Call{.frame = frame, .pid = event.pid, .start = time};
    ReadEnding(line);
  }

  void ReadEnding(std::string_view line) {
    call_->duration = ParseDuration(line);
    call_->returned = !IsInterrupted(line) && !line.ends_with("= ?");
    awaits_result_ = !call_->duration && call_->returned && !HasResult(line);
  }

  void ReadFrame(std::string_view text) {
    awaits_result_ = false;
    if (!call_) return;  // Where a signal arrived.
    const auto frame = frame_cache_.Get(text, [&]() -> std::optional<FrameId> {
      const std::optional<Place> place = ParseFrame(text);
      if (!place) return std::nullopt;
      return AddPlace(*place, detail_, out_);
    });
    if (frame) PushFrame(frames_, *frame);
    call_->cut = !frame;
  }

  void EndCall() {
    awaits_result_ = false;
    if (!call_) return;
    if (!call_->returned && frames_.empty()) {
      if (const auto earlier = TakeSuspended(call_->pid)) Add(*earlier);
      suspended_.emplace(call_->pid, *call_);
    } else {
      Add(*call_);
    }
    call_.reset();
  }

  std::optional<Call> TakeSuspended(std::int64_t pid) {
    const auto entry = suspended_.extract(pid);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

  /// Counts `call` under `frames_`.
  void Add(const Call& call) {
    frames_.insert(frames_.begin(), call.frame);
    Sample sample{.stack = TakeLeafFirstStack(frames_, out_),
                  .thread = call.pid == 0 ? kNoThread : out_.AddThread({.tid = call.pid}),
                  .cut = call.cut};
    const auto add = [&](MetricId metric, std::int64_t value) {
      sample.metric = metric;
      sample.value = value;
      out_.AddSample(sample);
      if (call.start) out_.AddMoment({sample, *call.start, call.duration.value_or(0)});
    };
    add(calls_, 1);
    if (!call.duration) return;
    if (!time_)
      time_ = out_.AddMetric({.name = "time", .unit = "nanoseconds", .kind = MetricKind::kWall});
    out_.info().default_metric = *time_;
    add(*time_, *call.duration);
  }

  Input& input_;
  Detail detail_;
  ProfileBuilder& out_;
  MetricId calls_;
  std::optional<MetricId> time_;
  Clock clock_;
  TextCache<FrameId> names_;
  TextCache<std::optional<FrameId>> frame_cache_;
  std::optional<Call> call_;  ///< The one whose stack comes next.
  bool awaits_result_ = false;
  std::vector<FrameId> frames_;
  std::map<std::int64_t, Call> suspended_;  ///< By pid: begun, and not yet resumed.
};

bool IsFinishedCall(std::string_view line) {
  const std::optional<Event> event = ParseEvent(line);
  return event && !event->name.empty() && HasResult(line);
}

}  // namespace

Confidence SniffStrace(std::string_view head) {
  return HasLine(head, "= ", IsFinishedCall) ? Confidence::kLikely : Confidence::kNo;
}

void ParseStrace(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  StraceReader(input, options, out).Run();
}

}  // namespace fg
