#include "base/chunk_cutter.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/errors.h"
#include "base/limits.h"
#include "base/spin.h"

namespace fg {
namespace {

bool FindFault(std::string_view all, TextChunk& chunk) {
  for (std::size_t start = 0; all.size() - start > kMaxLineBytes;) {
    const std::size_t end = all.substr(start, kMaxLineBytes + 1).rfind('\n');
    if (end == std::string_view::npos) {
      chunk.text = all.substr(0, start);
      chunk.fault = TextChunk::Fault::kLongLine;
      return true;
    }
    start += end + 1;
  }
  if (all.size() > kMaxRecordBytes + kMaxLineBytes) chunk.fault = TextChunk::Fault::kLongRecord;
  return chunk.fault != TextChunk::Fault::kNone;
}

/// Chunks differ a little in size, which should not make a buffer move.
void MakeRoom(std::string& buffer, std::size_t bytes) {
  bytes += kChunkPadding;
  if (buffer.capacity() < bytes) buffer.reserve(bytes + bytes / 8);
  if (buffer.size() < bytes) buffer.resize(bytes);
}

}  // namespace

ChunkCutter::ChunkCutter(Input& input, const ChunkPlan& plan)
    : input_(input), plan_(plan), end_bytes_(plan.chunk_bytes / 128 + 1) {
  struct stat status {};
  const int file = input.seekable_descriptor();
  if (file >= 0 && fstat(file, &status) == 0) file_size_ = status.st_size;
}

std::optional<TextChunk> ChunkCutter::Next(std::string& buffer) {
  Gap gap;
  std::optional<TextChunk> chunk = TakeTurn(buffer, gap);
  try {
    Read(gap);
  } catch (const Error&) {
    chunk->failure = std::current_exception();
  }
  return chunk;
}

// Never inlined, so that a profile shows how long the turns take.
[[gnu::noinline]] std::optional<TextChunk> ChunkCutter::TakeTurn(std::string& buffer, Gap& gap) {
  const std::unique_lock lock = LockSoon(mutex_);
  if (ended_) return std::nullopt;
  TextChunk chunk{.ticket = tickets_++};
  try {
    if (!CutByEnd(buffer, chunk, gap)) Fill(buffer, chunk);
  } catch (...) {
    chunk.failure = std::current_exception();
  }
  ended_ |= chunk.failure || chunk.fault != TextChunk::Fault::kNone;
  return chunk;
}

bool ChunkCutter::CutByEnd(std::string& buffer, TextChunk& chunk, Gap& gap) {
  const int file = input_.seekable_descriptor();
  const std::uint64_t start = input_.offset() + skipped_;
  const std::size_t size = carried_.size() + plan_.chunk_bytes;
  if (start + plan_.chunk_bytes >= file_size_ || end_bytes_ >= plan_.chunk_bytes ||
      size > kMaxLineBytes) {
    return false;
  }
  const bool has_peeked_ahead = lseek(file, 0, SEEK_CUR) != static_cast<off_t>(start);
  if (has_peeked_ahead) return false;

  MakeRoom(buffer, size);
  const std::span<char> fresh = std::span(buffer).subspan(carried_.size(), plan_.chunk_bytes);
  const std::span<char> before = fresh.first(fresh.size() - end_bytes_);
  Read({fresh.last(end_bytes_), start + before.size()});
  std::string_view end(fresh.data() + before.size(), end_bytes_);
  end = end.substr(0, end.rfind('\n') + 1);
  end.remove_prefix(end.find('\n') + 1);
  const std::size_t cut = end.empty() ? 0 : plan_.last_record_start(end);
  if (cut == 0) {
    end_bytes_ *= 2;
    return false;
  }

  // The last byte goes through the input, which reports the progress.
  skipped_ += fresh.size() - 1;
  if (lseek(file, static_cast<off_t>(fresh.size() - 1), SEEK_CUR) < 0) {
    ThrowSystemError(input_.name());
  }
  input_.Read(fresh.last(1));
  carried_.copy(buffer.data(), carried_.size());
  chunk.text = {buffer.data(), end.data() + cut};
  carried_.assign(buffer, chunk.text.size(), size - chunk.text.size());
  gap = {before, start};
  return true;
}

void ChunkCutter::Read(const Gap& gap) const {
  for (std::size_t done = 0; done < gap.bytes.size();) {
    const ssize_t got = pread(input_.seekable_descriptor(), gap.bytes.data() + done,
                              gap.bytes.size() - done, static_cast<off_t>(gap.offset + done));
    if (got < 0 && errno != EINTR) ThrowSystemError(input_.name());
    if (got == 0) {
      throw Error(fmt::format("{}: the file shrank while it was read; is it being rewritten?",
                              input_.name()));
    }
    if (got > 0) done += got;
  }
}

void ChunkCutter::Fill(std::string& buffer, TextChunk& chunk) {
  std::size_t filled = carried_.size();
  std::size_t first_step = plan_.chunk_bytes;
  if (chunk.ticket == 0) {  // A short input needs no more buffer than it fills.
    const std::uint64_t size = file_size_ != 0 ? file_size_ : input_.Peek(first_step).size();
    first_step = std::min<std::uint64_t>(size + 1, first_step);
  }
  // Doubling keeps the search for a record's start linear when records are long.
  for (std::size_t step = first_step;; step = std::min(filled, kMaxLineBytes)) {
    MakeRoom(buffer, filled + step + 1);
    if (filled == carried_.size()) carried_.copy(buffer.data(), filled);
    const std::size_t size = input_.Read(std::span(buffer).subspan(filled, step));
    ended_ = size < step;
    filled += size;
    chunk.unfinished = ended_ && filled != 0 && buffer[filled - 1] != '\n';
    if (chunk.unfinished) buffer[filled++] = '\n';

    const std::string_view all(buffer.data(), filled);
    chunk.text = all.substr(0, all.rfind('\n') + 1);
    if (FindFault(all, chunk) || ended_) return;
    if (const std::size_t cut = plan_.last_record_start(chunk.text); cut != 0) {
      chunk.text = all.substr(0, cut);
      carried_ = all.substr(cut);
      return;
    }
  }
}

}  // namespace fg
