#include "base/chunk_pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <system_error>

#include "base/chunk_cutter.h"
#include "base/chunk_queue.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/line_reader.h"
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

}  // namespace

void ProcessChunks(Input& input, const ChunkPlan& plan) {
  const bool one_chunk = input.Peek(plan.chunk_bytes).size() < plan.chunk_bytes;
  int threads = one_chunk ? 1 : std::min(ResolveJobs(plan.jobs), kMostChunkThreads);
  ChunkCutter cutter(input, plan);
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
    std::unique_ptr<ChunkWorker> worker;
    while (const std::optional<TextChunk> chunk =
               queue ? queue->Next(buffer) : cutter.Next(buffer)) {
      const auto scan = [&] {
        if (chunk->failure) std::rethrow_exception(chunk->failure);
        if (!worker) worker = plan.make_worker();
        if (chunk->unfinished) worker->OnUnfinishedLine();
        if (chunk->fault == TextChunk::Fault::kNone) worker->Scan(chunk->text);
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
