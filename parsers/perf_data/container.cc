#include "parsers/perf_data/container.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/limits.h"
#include "symbols/fields.h"

namespace fg::perf_data {

Container::Container(Input& input, Recording& recording) : input_(input) {
  std::string head(input.Peek(kPipeHeaderSize));
  if (head.starts_with(kBigEndianMagic)) recording.Refuse("perf.data from a big-endian machine");
  if (head.starts_with(kVersion1Magic)) recording.Refuse("perf.data of version 1");
  if (!head.starts_with(kMagic) || head.size() < kPipeHeaderSize) {
    throw ParseError(input.name(), {}, "this does not begin with the header of perf.data");
  }
  if (FieldReader(AsBytes(head).subspan(kMagic.size())).Word() == kPipeHeaderSize) {
    offset_ = input.Read(head);
    return;
  }

  file_ = input.seekable_descriptor();
  if (file_ < 0) CopyToTemporaryFile();
  struct stat status {};
  if (fstat(file_, &status) != 0) ThrowSystemError(fmt::format("cannot read {}", input.name()));
  file_size_ = static_cast<std::uint64_t>(status.st_size);

  head = ReadSection({0, sizeof(FileHeader)}, "header");
  const auto header = FieldReader(AsBytes(head)).Read<FileHeader>();
  ReadEvents(header, recording);
  unfinished_ = header.data.size == 0 || !Holds(header.data);
  offset_ = std::min(header.data.offset, file_size_);
  end_ = unfinished_ ? file_size_ : offset_ + header.data.size;
  if (!unfinished_) ReadFeatures(header, recording);
}

void Container::CopyToTemporaryFile() {
  const char* const directory = std::getenv("TMPDIR");
  std::string path = fmt::format("{}/fgkit-XXXXXX", directory != nullptr ? directory : "/tmp");
  copy_ = Descriptor(mkstemp(path.data()));
  if (!copy_.valid()) ThrowSystemError(fmt::format("cannot copy {} to {}", input_.name(), path));
  unlink(path.c_str());
  file_ = copy_.get();
  std::string block(std::size_t{1} << 16, '\0');
  while (const std::size_t size = input_.Read(block)) WriteAll(file_, {block.data(), size}, path);
}

std::size_t Container::ReadAt(std::uint64_t offset, std::span<char> out) const {
  while (true) {
    const ssize_t size = pread(file_, out.data(), out.size(), static_cast<off_t>(offset));
    if (size >= 0) return static_cast<std::size_t>(size);
    if (errno != EINTR) ThrowSystemError(fmt::format("cannot read {}", input_.name()));
  }
}

bool Container::Holds(FileSection section) const {
  return section.offset <= file_size_ && section.size <= file_size_ - section.offset;
}

std::string Container::ReadSection(FileSection section, std::string_view what) const {
  if (Holds(section) && section.size <= kMaxRecordBytes) {
    std::string bytes(section.size, '\0');
    if (ReadAt(section.offset, bytes) == bytes.size()) return bytes;
  }
  throw ParseError(input_.name(), {.byte = std::min(section.offset, file_size_)},
                   fmt::format("the {} of this perf.data is cut short or damaged", what));
}

// Each entry is a perf_event_attr, and then the section that lists the event's ids.
void Container::ReadEvents(const FileHeader& header, Recording& recording) const {
  if (header.attr_size < PERF_ATTR_SIZE_VER0 + sizeof(FileSection)) {
    throw ParseError(input_.name(), {}, "the header of this perf.data is damaged");
  }
  const std::string table = ReadSection(header.attrs, "list of events");
  std::uint64_t unclaimed = file_size_;
  for (FieldReader entries(AsBytes(table)); entries.rest().size() >= header.attr_size;) {
    const Bytes attr = entries.Take(header.attr_size - sizeof(FileSection));
    auto ids = entries.Read<FileSection>();
    // Damaged entries could all point to the same bytes, which are read only once.
    ids.size = std::min(ids.size, unclaimed);
    unclaimed -= ids.size;
    recording.AddEvent(attr, AsBytes(ReadSection(ids, "list of events")));
  }
}

// After the data comes a FileSection for each feature that the header has a bit for.
void Container::ReadFeatures(const FileHeader& header, Recording& recording) {
  FileSection entry = {end_, sizeof(FileSection)};
  for (std::uint64_t feature = 0; feature <= kWantedFeatures.back(); ++feature) {
    if (((header.features.at(feature / 64) >> feature % 64) & 1) == 0) continue;
    FileSection section = entry;
    if (Holds(entry)) {
      section = FieldReader(AsBytes(ReadSection(entry, "index"))).Read<FileSection>();
    }
    if (!Holds(section)) {
      unfinished_ = true;
      return;
    }
    if (std::ranges::count(kWantedFeatures, feature) != 0) {
      recording.AddFeature(feature, AsBytes(ReadSection(section, "description")));
    }
    entry.offset += entry.size;
  }
}

std::size_t Container::Read(std::span<char> out) {
  const std::size_t size =
      file_ < 0 ? input_.Read(out)
                : ReadAt(offset_, out.first(std::min<std::uint64_t>(out.size(), end_ - offset_)));
  offset_ += size;
  return size;
}

}  // namespace fg::perf_data
