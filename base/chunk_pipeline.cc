#include "base/chunk_pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "base/chunk_cutter.h"
#include "base/chunk_queue.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/line_reader.h"
#include "base/lone_committer.h"
#include "base/ordered_commits.h"
#include "base/parallel.h"

namespace fg {
namespace {

void ThrowIfFaulty(const TextChunk& chunk, const Input& input, std::uint64_t first_line) {
  if (chunk.fault == TextChunk::Fault::kLongLine) {
    throw LineTooLong(input, first_line + std::count(chunk.text.begin(), chunk.text.end(), '\n'));
  }
  if (chunk.fault == TextChunk::Fault::kLongRecord) {
    throw ParseError(input.name(), {.line = first_line},
                     fmt::format("the record that starts here is longer than the limit of {} MiB",
                                 kMaxRecordBytes >> 20));
  }
}

void Scan(const TextChunk& chunk, const ChunkPlan& plan, std::unique_ptr<ChunkWorker>& worker) {
  if (chunk.failure) std::rethrow_exception(chunk.failure);
  if (!worker) worker = plan.make_worker();
  if (chunk.unfinished) worker->OnUnfinishedLine();
  if (chunk.fault == TextChunk::Fault::kNone) worker->Scan(chunk.text);
}

void ProcessLightly(Input& input, const ChunkPlan& plan, ChunkCutter& cutter, int threads) {
  struct Desk {
    std::string buffer;
    std::unique_ptr<ChunkWorker> worker;
  };
  std::deque<Desk> desks;
  std::vector<Desk*> free;
  std::mutex mutex;
  std::uint64_t line = 1;
  CommitOnOneThread(threads, [&]() -> std::optional<Prepared> {
    std::unique_lock lock(mutex);
    if (free.empty()) free.push_back(&desks.emplace_back());
    Desk* const desk = free.back();
    free.pop_back();
    lock.unlock();
    const std::optional<TextChunk> chunk = cutter.Next(desk->buffer);
    if (!chunk) return std::nullopt;
    return Prepared(chunk->ticket, [&] {
      Scan(*chunk, plan, desk->worker);
      return [&, desk, scanned = *chunk] {
        ThrowIfFaulty(scanned, input, line);
        line += desk->worker->Commit(line);
        const std::lock_guard held(mutex);
        free.push_back(desk);
      };
    });
  });
}

}  // namespace

void ProcessChunks(Input& input, const ChunkPlan& plan) {
  const bool one_chunk = input.Peek(plan.chunk_bytes).size() < plan.chunk_bytes;
  int threads = one_chunk ? 1 : std::min(ResolveJobs(plan.jobs), kMostChunkThreads);
  ChunkCutter cutter(input, plan);
  if (plan.has_light_workers) return ProcessLightly(input, plan, cutter, threads);
  // A plain file is read by the thread that scans it, so that the bytes are in its cache.
  std::optional<ChunkQueue> queue;
  if (threads > 1 && input.seekable_descriptor() < 0) {
    try {
      queue.emplace(cutter);
      --threads;
    } catch (const std::system_error&) {
      threads = 1;
    }
  }
  OrderedCommits commits;
  std::uint64_t line = 1;
  RunWorkers(threads, [&](int) {
    std::string buffer;
    std::string spare;
    std::unique_ptr<ChunkWorker> worker;
    std::optional<TextChunk> chunk;
    std::optional<TextChunk> ahead;
    const auto take_next = [&] {
      if (ahead) buffer.swap(spare);
      return ahead ? std::exchange(ahead, {}) : queue ? queue->Next(buffer) : cutter.Next(buffer);
    };
    while ((chunk = take_next())) {
      const auto scan = [&] {
        Scan(*chunk, plan, worker);
        // Better than to wait.
        if (!queue && !commits.HasTurn(chunk->ticket)) ahead = cutter.Next(spare);
      };
      const auto commit = [&] {
        ThrowIfFaulty(*chunk, input, line);
        line += worker->Commit(line);
      };
      if (!commits.Run(chunk->ticket, scan, commit)) return;
    }
  });
}

}  // namespace fg
