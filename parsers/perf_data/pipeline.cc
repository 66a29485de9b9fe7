#include "parsers/perf_data/pipeline.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "base/ordered_commits.h"
#include "base/parallel.h"

namespace fg::perf_data {
namespace {

// The unwinder would otherwise wait for memory at nearly every frame.
void PrefetchStackCopy(const PerfSample& sample) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t at = 0; at < sample.user_stack.size(); at += kCacheLine) {
    __builtin_prefetch(&sample.user_stack[at]);
  }
  // GCC drops calls to a function whose only effect is to prefetch.
  asm volatile("");
}

// Each worker reads a batch of samples, unwinds it, and adds it to the sums. The three stages
// overlap, but only the unwinding runs side by side with itself.
class Pipeline {
 public:
  Pipeline(SampleReader& reader, int jobs, AddressStacks& sums)
      : reader_(reader), sums_(sums), batches_(ResolveJobs(jobs)) {}

  void Run() {
    Unwinder unwinder;
    if (!Step(batches_[0], unwinder)) return;
    // With nothing to unwind, passing the tables between cores costs more than it gains.
    const bool shared = std::ranges::any_of(reader_.recording().events(), [](const Event& event) {
      return (event.layout.sample_type & PERF_SAMPLE_STACK_USER) != 0;
    });
    RunWorkers(static_cast<int>(batches_.size()), [&](int worker) {
      if (worker == 0) {
        Lead(batches_[0], unwinder);
      } else if (shared) {
        Help(batches_[worker]);
      }
      sums_.lookups().Serve();
    });
  }

 private:
  struct alignas(128) Batch : SampleBatch {
    std::size_t number = 0;
    std::vector<CodeLocation> frames;
    std::vector<std::pair<std::size_t, StackEnd>> stacks;  // Each one's depth, and its end.
  };

  // The first worker keeps to the samples, or a perf that writes into a pipe would lose some.
  void Lead(Batch& batch, Unwinder& unwinder) {
    const absl::Cleanup close = [this] { sums_.lookups().Close(); };
    while (Step(batch, unwinder)) {
    }
  }

  void Help(Batch& batch) {
    Unwinder unwinder;
    do {
      sums_.lookups().CatchUp();
    } while (Step(batch, unwinder));
  }

  bool Step(Batch& batch, Unwinder& unwinder) {
    return Read(batch) && commits_.Run(
                              batch.number, [&] { Unwind(batch, unwinder); }, [&] { Add(batch); });
  }

  bool Read(Batch& batch) {
    const std::scoped_lock lock(reading_);
    // Stays set if the reader throws.
    if (std::exchange(ended_, true)) return false;
    reader_.Read(batch);
    batch.number = batches_read_++;
    ended_ = batch.samples.empty();
    return !ended_;
  }

  static void Unwind(Batch& batch, Unwinder& unwinder) {
    batch.frames.clear();
    batch.stacks.clear();
    for (const PendingSample& pending : batch.samples) {
      if (&pending != &batch.samples.back()) PrefetchStackCopy((&pending)[1].sample);
      const std::size_t start = batch.frames.size();
      const StackEnd end = PerfSampleStack(pending.layout, pending.sample, *pending.kernel,
                                           *pending.user, unwinder, batch.frames);
      batch.stacks.emplace_back(batch.frames.size() - start, end);
    }
  }

  void Add(const Batch& batch) {
    std::span<const CodeLocation> frames = batch.frames;
    for (std::size_t i = 0; i < batch.samples.size(); ++i) {
      const auto [depth, end] = batch.stacks[i];
      sums_.Add(batch.samples[i], frames.first(depth), end);
      frames = frames.subspan(depth);
    }
    sums_.LookUpEarly(batch.samples.front().layout);
  }

  SampleReader& reader_;
  AddressStacks& sums_;
  // By worker. They are kept here because samples may be dropped only while nobody else reads.
  std::vector<Batch> batches_;
  std::mutex reading_;
  std::size_t batches_read_ = 0;
  bool ended_ = false;
  OrderedCommits commits_;
};

}  // namespace

void SumSamples(SampleReader& reader, int jobs, AddressStacks& sums) {
  Pipeline(reader, jobs, sums).Run();
}

}  // namespace fg::perf_data
