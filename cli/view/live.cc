#include "cli/view/live.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "base/errors.h"
#include "emitters/emit_options.h"
#include "emitters/native/native.h"
#include "fgkit/read.h"
#include "model/stack_tree.h"
#include "sampler/clock.h"
#include "sampler/procfs.h"
#include "sampler/record.h"
#include "sampler/sample_translator.h"

namespace fg {
namespace {

constexpr Detail kLiveDetail{.lines = true, .addresses = true};

/// What the recorder tells its parent. A profile is an .fgs file, or no bytes for no samples.
enum class Message : std::uint64_t { kProfile, kNote, kEnd };

class Messenger {
 public:
  explicit Messenger(int pipe) : pipe_(pipe) {}

  void Send(Message kind, std::string_view bytes) {
    const std::array<std::uint64_t, 2> head{static_cast<std::uint64_t>(kind), bytes.size()};
    const std::lock_guard lock(mutex_);
    try {
      WriteAll(pipe_, {reinterpret_cast<const char*>(head.data()), sizeof head}, "pipe");
      WriteAll(pipe_, bytes, "pipe");
    } catch (const ClosedPipe&) {
      kill(getpid(), SIGTERM);  // Which ends the recording in good order.
    }
  }

  /// Whether the parent has yet to read something, as while it is stopped.
  bool IsBehind() const {
    int unread = 0;
    return ioctl(pipe_, FIONREAD, &unread) == 0 && unread > 0;
  }

 private:
  int pipe_;
  std::mutex mutex_;
};

/// Keeps the samples of the last few seconds, so that its memory does not grow with time.
class WindowSink final : public SampleSink {
 public:
  WindowSink(int pid, std::chrono::nanoseconds window, Messenger& messenger)
      : translator_(tables_, {.command = ReadCommandLine(pid), .detail = kLiveDetail}),
        window_(window),
        messenger_(messenger) {}

  void Start(const RecordingStart& start) override {
    translator_.Start(start);
    due_ = MonotonicNow() + std::chrono::milliseconds(300);
    messenger_.Send(Message::kProfile, "");
  }

  void Add(const UnwoundSample& sample) override {
    Recent& recent = recent_.emplace_back();
    recent.arrived = MonotonicNow();
    recent.sample = translator_.Translate(sample, recent.frames).sample;
  }

  void AddActivity(const ActivityRow& /*row*/) override {}

  void Checkpoint() override {
    translator_.ExpireJitNames();
    const std::chrono::nanoseconds now = MonotonicNow();
    while (!recent_.empty() && recent_.front().arrived < now - window_) recent_.pop_front();
    if (now < due_ || messenger_.IsBehind()) return;
    due_ = now + std::chrono::seconds(1);
    messenger_.Send(Message::kProfile, Snapshot());
  }

  void Finish(const RecordingEnd& /*end*/) override {
    if (!recent_.empty()) messenger_.Send(Message::kProfile, Snapshot());
  }

 private:
  struct Recent {
    std::chrono::nanoseconds arrived{};
    Sample sample;
    std::vector<FrameId> frames;
  };

  std::string Snapshot() const {
    if (recent_.empty()) return "";
    StackTree tree;
    std::map<std::tuple<StackId, ThreadId, MetricId, bool>, std::size_t> places;
    Stacks stacks;
    for (const Recent& recent : recent_) {
      Sample sample = recent.sample;
      sample.stack = tree.Add(recent.frames);
      const auto [place, added] = places.try_emplace(
          {sample.stack, sample.thread, sample.metric, sample.cut}, stacks.samples.size());
      if (added) {
        stacks.samples.push_back(sample);
      } else {
        stacks.samples[place->second].value += sample.value;
        stacks.samples[place->second].count += sample.count;
      }
    }
    stacks.nodes = std::move(tree).TakeNodes();
    const auto profile = std::make_shared<Profile>(tables_.profile());
    profile->body = std::move(stacks);
    Output out;
    EmitNative({.profile = profile, .metric = profile->info.default_metric}, {}, out);
    return out.Take();
  }

  ProfileBuilder tables_;
  SampleTranslator translator_;
  std::chrono::nanoseconds window_;
  Messenger& messenger_;
  std::deque<Recent> recent_;
  std::chrono::nanoseconds due_{};
};

[[noreturn]] void RunRecorder(const RecordOptions& options, std::chrono::nanoseconds window,
                              int pipe) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGPIPE, SIG_IGN);
  Messenger messenger(pipe);
  try {
    WindowSink sink(options.pid, window, messenger);
    Record(options, sink, [&](const std::string& note) { messenger.Send(Message::kNote, note); });
    messenger.Send(Message::kEnd, "the process has ended");
  } catch (const std::exception& error) {
    messenger.Send(Message::kEnd, error.what());
  }
  _exit(0);
}

/// Says whether there were that many bytes.
bool ReadWhole(int pipe, std::span<char> out) {
  while (!out.empty()) {
    const std::size_t size = ReadSome(pipe, out, "pipe");
    if (size == 0) return false;
    out = out.subspan(size);
  }
  return true;
}

}  // namespace

LiveRecording::LiveRecording(const RecordOptions& options, std::chrono::nanoseconds window) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) ThrowSystemError("cannot make a pipe");
  messages_ = Descriptor(ends[0]);
  Descriptor sent(ends[1]);
  recorder_ = fork();
  if (recorder_ < 0) ThrowSystemError("cannot start the recorder");
  if (recorder_ == 0) {
    messages_.Close();
    RunRecorder(options, window, sent.get());
  }
  sent.Close();
  if (const News first = Next(); first.end) {
    waitpid(recorder_, nullptr, 0);
    throw Error(*first.end);
  }
}

LiveRecording::~LiveRecording() {
  Stop();
  messages_.Close();
  waitpid(recorder_, nullptr, 0);
}

void LiveRecording::Stop() const { kill(recorder_, SIGTERM); }

LiveRecording::News LiveRecording::Next() {
  for (std::array<std::uint64_t, 2> head{};
       ReadWhole(messages_.get(), {reinterpret_cast<char*>(head.data()), sizeof head});) {
    std::string bytes(head[1], '\0');
    if (!ReadWhole(messages_.get(), bytes)) break;
    if (Message{head[0]} == Message::kEnd) return {.end = std::move(bytes)};
    if (Message{head[0]} == Message::kNote) {
      notes_.push_back(std::move(bytes));
      continue;
    }
    if (bytes.empty()) return {};
    Input input = Input::FromBytes(std::move(bytes), "the recording");
    Profile profile = ReadProfile(input, {.parse = {.detail = kLiveDetail}});
    profile.notes.insert(profile.notes.end(), notes_.begin(), notes_.end());
    return {.profile = std::move(profile)};
  }
  return {.end = "the recorder has stopped"};
}

}  // namespace fg
