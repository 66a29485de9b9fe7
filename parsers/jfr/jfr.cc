#include "parsers/jfr/jfr.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

#include "base/limits.h"
#include "parsers/jfr/chunk.h"
#include "parsers/jfr/events.h"

namespace fg {
namespace {

/// Takes memory only for bytes that are there, whatever `size` claims.
bool ReadChunkBytes(Input& input, std::size_t size, std::string& bytes) {
  constexpr std::size_t kStep = std::size_t{1} << 20;
  for (bytes.clear(); bytes.size() < size;) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min(size, start + kStep));
    if (input.Read(std::span(bytes).subspan(start)) < bytes.size() - start) return false;
  }
  return true;
}

/// False if no chunk can follow.
bool ReadJfrChunk(Input& input, std::string& bytes, jfr::EventReader& events, ProfileBuilder& out) {
  const std::uint64_t start = input.offset();
  const auto fault = [&](std::size_t offset, std::string_view problem) {
    return ParseError(input.name(), {.byte = start + offset}, problem);
  };
  const std::string_view head = input.Peek(jfr::ChunkHeader::kSize);
  if (head.empty()) return false;
  if (!head.starts_with(jfr::kChunkMagic)) {
    if (start == 0) throw fault(0, "this does not begin as a Flight Recorder file does");
    out.Skip(fault(0, "the rest of the file is no chunk of a recording"));
    return false;
  }
  const jfr::ChunkHeader header(head);
  const bool has_header = head.size() == jfr::ChunkHeader::kSize;
  if (has_header && header.major != 1 && header.major != 2) {
    throw fault(0, fmt::format("this is version {}.{} of the Flight Recorder's format, and fgkit "
                               "reads 1 and 2; record with OpenJDK 8u262 or later",
                               header.major, header.minor));
  }
  if (has_header && (header.size < head.size() || header.size > kMaxWholeInputBytes)) {
    out.Skip(fault(0, "a chunk has an impossible size, which hides the rest of the file"));
    return false;
  }
  if (!has_header || header.constants == 0 || header.metadata == 0 ||
      !ReadChunkBytes(input, header.size, bytes)) {
    const ParseError cut =
        fault(0,
              "the last chunk is unfinished, so its events cannot be read; stop or dump the "
              "recording before you copy it, and copy the whole file");
    if (start == 0) throw ParseError(cut);
    out.Report(DiagnosticCode::kTruncatedInput, cut);
    return false;
  }
  const auto skip = [&](std::size_t offset, std::string_view problem) {
    out.Skip(fault(offset, problem));
  };
  try {
    events.Read(jfr::Chunk(bytes, skip), skip);
  } catch (const jfr::Damage& damage) {
    skip(0, fmt::format("{}, so the whole chunk is lost", damage.what()));
  }
  if (header.finished || input.Peek(jfr::kChunkMagic.size()) == jfr::kChunkMagic) return true;
  out.Report(DiagnosticCode::kTruncatedInput,
             "the JVM was still recording, or was killed; the file is read up to its last flush");
  return false;
}

}  // namespace

Confidence SniffJfr(std::string_view head) {
  return head.starts_with(jfr::kChunkMagic) ? Confidence::kCertain : Confidence::kNo;
}

void ParseJfr(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  jfr::EventReader events(options.detail, out);
  for (std::string bytes; ReadJfrChunk(input, bytes, events, out);) {
  }
  events.Finish();
}

}  // namespace fg
