#include "sampler/waits/watch/tracker.h"

#include <cerrno>
#include <memory>
#include <utility>

#include "sampler/waits/watch/allowance.h"

namespace fg::waits {

Tracker::Tracker(const BackendContext& context, News& news)
    : context_(context),
      news_(news),
      locks_([this](std::int32_t tid) { return FindThread(tid); }),
      stack_buffer_(context.options.stack_bytes != 0 ? context.options.stack_bytes
                                                     : std::size_t{256} << 10) {}

Tracker::Load Tracker::TakeLoad() {
  load_.threads = CountThreads();
  load_.has_lock_waiters = !locks_.empty();
  return std::exchange(load_, {});
}

std::optional<Tracker::Capture> Tracker::CaptureBlocked(ThreadMonitor& thread) {
  const Nanos start = Now();
  const std::optional<BlockedCall> call = thread.ReadBlockedCall();
  if (const int error = thread.call_error(); error == EPERM || error == EACCES) refusal_ = error;
  if (!call) return std::nullopt;
  const std::size_t size = thread.ReadMemory(call->sp, stack_buffer_);
  auto capture = std::make_shared<ThreadCapture>();
  capture->script = context_.queue.ReadScript(thread.pid(), thread.tid(), /*stands_still=*/true);
  const Nanos until = Now();

  capture->registers = Registers(kHostArch, call->pc);
  capture->registers.Set(capture->registers.sp_number(), call->sp);
  capture->stack_address = call->sp;
  capture->stack.assign(stack_buffer_.data(), stack_buffer_.data() + size);
  return Capture{.call = *call,
                 .sample = {.pid = thread.pid(),
                            .tid = thread.tid(),
                            .time = std::chrono::nanoseconds(start),
                            .event = kGlimpseEvent,
                            .capture = std::move(capture)},
                 .until = until};
}

void Tracker::Report(ThreadMonitor& thread, const Capture& capture) {
  WaitReason reason = reasons_.Of(thread, capture.call);
  if (reason.futex != 0) reason.state = locks_.Add(thread, capture.call, capture.until);
  news_.glimpses.push_back(
      {thread.tid(), capture.sample.time.count(), capture.until, std::move(reason)});
}

}  // namespace fg::waits
