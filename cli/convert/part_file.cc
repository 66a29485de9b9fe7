// A line of text, one chunk with what an .fgs file has no place for, and the rows as an .fgs file.
#include "cli/convert/part_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <protozero/buffer_string.hpp>
#include <protozero/exception.hpp>
#include <protozero/varint.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "base/atomic_file.h"
#include "base/chunk_file.h"
#include "base/errors.h"
#include "emitters/native/writer.h"
#include "parsers/native/native.h"

namespace fg {
namespace {

// Whoever forgets the flag sees this line quoted.
constexpr std::string_view kPartHeader = "fgkit part 1, for --from-parts\n";

struct FieldWriter {
  std::string bytes;

  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (Put(fields), ...);
  }

  template <typename Rows>
  const Rows& Size(const Rows& rows) {
    Put(rows.size());
    return rows;
  }

  template <typename Number>
  void Put(const Number& value) {
    protozero::add_varint_to_buffer(&bytes, static_cast<std::uint64_t>(value));
  }

  void Put(const std::string& text) { bytes += Size(text); }
};

struct FieldReader {
  std::string_view bytes;

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (Take(fields), ...);
  }

  template <typename Rows>
  Rows& Size(Rows& rows) {
    std::size_t size = 0;
    Take(size);
    if (size > bytes.size()) throw protozero::end_of_buffer_exception();
    rows.resize(size);
    return rows;
  }

  template <typename Number>
  void Take(Number& value) {
    const char* next = bytes.data();
    value = static_cast<Number>(protozero::decode_varint(&next, next + bytes.size()));
    bytes.remove_prefix(next - bytes.data());
  }

  void Take(std::string& text) {
    Size(text);
    bytes.remove_prefix(bytes.copy(text.data(), text.size()));
  }
};

using SpellingCounts = std::vector<std::pair<std::string, std::int64_t>>;

/// Writes the fields, or reads them.
template <typename Fields, typename SomePart>
void TransferPart(Fields& io, SomePart& part, SpellingCounts& counts,
                  std::vector<Edges::CallSite>& sites) {
  io(part.detail.timeline, part.detail.lines, part.detail.addresses, part.is_lone,
     part.attendance.inputs, part.attendance.first);
  for (auto& message : io.Size(part.attendance.empties)) io(message);
  for (auto& message : io.Size(part.attendance.failures)) io(message);
  for (auto& past : io.Size(part.sum.pasts))
    io(past.first_input, past.shared_name, past.shared_file);
  for (auto& input : io.Size(part.sum.newcomers)) {
    for (auto& module : io.Size(input.modules)) io(module.path, module.build_id, module.kind);
    for (auto& metric : io.Size(input.metrics)) io(metric.name, metric.unit, metric.kind);
  }
  for (auto& count : io.Size(counts)) io(count.first, count.second);
  for (auto& site : io.Size(sites)) io(site.frame, site.callee, site.count);
}

bool FitTogether(const Part& part, const std::vector<Edges::CallSite>& sites) {
  const Profile& rows = part.sum.rows;
  const auto fits = [&](const Edges::CallSite& site) {
    return !rows.has_stacks() && rows.frames.has(site.frame) && rows.functions.has(site.callee);
  };
  const Attendance& all = part.attendance;
  const bool none_read = std::ssize(all.empties) + std::ssize(all.failures) == all.inputs;
  return std::ranges::all_of(sites, fits) && none_read == rows.metrics.empty() &&
         (part.is_lone || part.sum.pasts.size() == rows.functions.size());
}

}  // namespace

void WritePart(const Part& part, const std::string& path) {
  const Profile& rows = part.sum.rows;
  SpellingCounts counts(part.sum.inputs.begin(), part.sum.inputs.end());
  std::vector<Edges::CallSite> sites;
  if (!rows.has_stacks()) sites = rows.edges().call_sites;
  FieldWriter fields;
  TransferPart(fields, part, counts, sites);

  AtomicFile file(path);
  Output out([&](std::string_view bytes) { file.Write(bytes); });
  out.Write(kPartHeader);
  out.Write(EncodeChunk("PART", fields.bytes));
  NativeWriter writer(out);
  writer.WriteTables(rows);
  if (!rows.metrics.empty()) writer.WriteInfo(rows.info);
  rows.has_stacks() ? writer.WriteBody(rows.stacks()) : writer.WriteBody(rows.edges());
  writer.Finish();
  out.Flush();
  file.Commit();
}

Part ReadPart(const std::string& path, int jobs) {
  Input input = Input::Open(path);
  std::string header(kPartHeader.size(), '\0');
  input.Read(header);
  if (header != kPartHeader) {
    throw Error(fmt::format("{}: this is not a part of a sum, as --to-part of this release writes",
                            input.name()));
  }
  const auto damaged = [&] {
    return Error(fmt::format("{}: this part of a sum is damaged; make it again", input.name()));
  };
  Part part;
  SpellingCounts counts;
  std::vector<Edges::CallSite> sites;
  try {
    const Chunk chunk = ChunkReader(input).Next().value_or(Chunk{});
    FieldReader fields{chunk.contents};
    TransferPart(fields, part, counts, sites);
  } catch (const protozero::exception&) {
    throw damaged();
  }
  ParseOptions whole{.detail = {.timeline = true, .lines = true, .addresses = true}};
  whole.strict = true;
  whole.jobs = jobs;
  ProfileBuilder rows(whole.strict);
  ParseNative(input, whole, rows);
  part.sum.rows = std::move(rows).Finish();
  if (!FitTogether(part, sites)) throw damaged();
  part.sum.inputs.insert(counts.begin(), counts.end());
  if (!sites.empty()) part.sum.rows.edges().call_sites = std::move(sites);
  return part;
}

}  // namespace fg
