// The format is that of Linux's tools/perf/Documentation/jitdump-specification.txt.

#include "symbols/runtimes/jit_dump.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "symbols/elf/file_image.h"
#include "symbols/unwind/eh_frame.h"

namespace fg {
namespace {

enum JitRecordKind : std::uint8_t { kCodeLoad = 0, kCodeMove = 1, kLineInfo = 2, kUnwindInfo = 4 };

struct JitFileHeader {
  std::uint32_t magic, version, size, machine, padding, pid;
  std::uint64_t time, flags;
};

struct JitRecordHeader {
  std::uint32_t kind, size;
  std::int64_t time;
};

constexpr std::uint32_t kJitMagic = 0x4A695444;
constexpr unsigned kJitPageBits = 12;
// A pinned place is a set top bit, the number of a placing, and this many bits of offset.
constexpr unsigned kJitOffsetBits = 26;
constexpr std::uint64_t kJitOffsetMask = (std::uint64_t{1} << kJitOffsetBits) - 1;

std::string_view TakeCString(FieldReader& fields) {
  const std::string_view text = CString(fields.rest());
  fields.Take(text.size() + 1);
  return text;
}

}  // namespace

JitDump::JitDump(const std::string& path)
    : file_(IsRegularFile(path) ? open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1) {}

void JitDump::Place(const Placing& placing) {
  const std::uint64_t end = placing.start + placing.size;
  if (placing.size == 0 || placing.size > kJitOffsetMask || IsPinned(placing.start | end)) return;
  by_id_[placing.id] = placing.body;
  for (auto page = placing.start >> kJitPageBits; page <= (end - 1) >> kJitPageBits; ++page) {
    by_page_[page].push_back(static_cast<std::uint32_t>(placings_.size()));
  }
  placings_.push_back(placing);
}

void JitDump::ReadLines(FieldReader fields) {
  const std::uint64_t start = fields.Word();
  next_.lines.clear();
  for (std::uint64_t count = fields.Word(); count > 0; --count) {
    const std::uint64_t offset = fields.Word() - start;
    const auto number = fields.Read<std::uint32_t>();
    fields.Read<std::uint32_t>();  // The column.
    const std::string_view file = TakeCString(fields);
    if (!fields.ok()) break;
    // That byte stands for the file of the entry before.
    if (files_.empty() || (file != "\xff" && file != files_.back())) files_.emplace_back(file);
    next_.lines.push_back({offset, number, &files_.back()});
  }
  std::ranges::stable_sort(next_.lines, {}, &Line::offset);
}

// V8 adds the size of the ELF header that `perf inject` puts before the code. That of Node 20
// writes freed memory in place of the files' names, but a function's name ends in its own file's.
void JitDump::RepairV8Lines(std::uint64_t code_size) {
  constexpr std::uint64_t kInjectedHeader = 0x40;
  Body& body = bodies_.back();
  std::string_view own_file = body.name;
  own_file.remove_prefix(std::min({own_file.find(" /"), own_file.find(" file:"),
                                   own_file.find(" node:"), own_file.size() - 1}) +
                         1);
  for (int number = 0; number < 2; ++number) own_file = own_file.substr(0, own_file.rfind(':'));
  ConsumePrefix(own_file, "file://");
  const std::string* const own = &files_.emplace_back(own_file);
  for (Line& line : body.lines) {
    line.offset -= std::min(line.offset, kInjectedHeader);
    const auto is_text = [](char c) { return c >= ' ' && c <= '~'; };
    const bool is_path = Contains(*line.file, ".") && line.file->starts_with('/') &&
                         std::ranges::all_of(*line.file, is_text);
    if (!is_path && !line.file->starts_with("node:")) line.file = own;
  }
  std::erase_if(body.lines, [code_size](const Line& line) { return line.offset >= code_size; });
}

void JitDump::ReadRecord(std::uint32_t kind, std::int64_t time, FieldReader fields) {
  if (kind == kLineInfo) return ReadLines(fields);
  if (kind == kUnwindInfo) {
    const std::uint64_t size = fields.Word();
    const std::uint64_t index_size = fields.Word();
    fields.Word();  // How much of it is mapped.
    const std::span<const std::byte> frames = fields.Take(size - index_size);
    next_.eh_frame.assign(reinterpret_cast<const char*>(frames.data()), frames.size());
  }
  if (kind != kCodeLoad && kind != kCodeMove) return;
  fields.Take(kind == kCodeLoad ? 2 : 3, sizeof(std::uint64_t));  // Ids, and other addresses.
  Placing placing{.start = fields.Word(), .size = fields.Word(), .since = time};
  placing.id = fields.Word();
  if (kind == kCodeLoad) {
    next_.name = TakeCString(fields);
    placing.body = &bodies_.emplace_back(std::exchange(next_, {}));
  } else if (const auto moved = by_id_.find(placing.id); moved != by_id_.end()) {
    placing.body = moved->second;
  }
  if (!fields.ok() || placing.body == nullptr) return;
  if (kind == kCodeLoad && placing.body->name.starts_with("JS:")) RepairV8Lines(placing.size);
  Place(placing);
}

void JitDump::Refresh() {
  next_refresh_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
  const auto read_at = [this](std::uint64_t offset, void* out, std::size_t size) {
    return pread(file_.get(), out, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  };
  if (bytes_read_ == 0) {
    JitFileHeader header{};
    if (!read_at(0, &header, sizeof header) || header.magic != kJitMagic) return;
    has_our_clock_ = (header.flags & 1U) == 0;
    bytes_read_ = std::max<std::uint64_t>(header.size, sizeof header);
  }
  std::vector<std::byte> record;
  for (JitRecordHeader header{}; read_at(bytes_read_, &header, sizeof header);
       bytes_read_ += header.size) {
    if (header.size < sizeof header || header.size > kMaxRecordBytes) return;
    record.resize(header.size - sizeof header);
    if (!read_at(bytes_read_ + sizeof header, record.data(), record.size())) return;
    ReadRecord(header.kind, header.time, FieldReader(record));
  }
}

void JitDump::ReadNewRecords() {
  const std::scoped_lock lock(mutex_);
  Refresh();
}

bool JitDump::empty() {
  const std::scoped_lock lock(mutex_);
  return placings_.empty();
}

// Code may run just before its record is stamped, so the first to come later will do too.
std::optional<std::size_t> JitDump::Find(std::uint64_t address, std::int64_t time) {
  if (std::chrono::steady_clock::now() >= next_refresh_) Refresh();
  const auto page = by_page_.find(address >> kJitPageBits);
  if (page == by_page_.end()) return std::nullopt;
  std::optional<std::size_t> found;
  for (auto index = page->second.rbegin(); index != page->second.rend(); ++index) {
    const Placing& placing = placings_[*index];
    if (address - placing.start >= placing.size) continue;
    found = *index;
    if (placing.since <= time || !has_our_clock_) break;
  }
  return found;
}

std::uint64_t JitDump::Pin(std::uint64_t address, std::int64_t time) {
  const std::scoped_lock lock(mutex_);
  const std::optional<std::size_t> index = Find(address, time);
  if (!index) return address;
  return std::uint64_t{1} << 63U | *index << kJitOffsetBits | (address - placings_[*index].start);
}

const JitDump::Placing* JitDump::PlacingOf(std::uint64_t place) const {
  const std::uint64_t index = place << 1U >> 1U >> kJitOffsetBits;
  return IsPinned(place) && index < placings_.size() ? &placings_[index] : nullptr;
}

std::uint64_t JitDump::Address(std::uint64_t place) {
  const std::scoped_lock lock(mutex_);
  const Placing* const placing = PlacingOf(place);
  return placing != nullptr ? placing->start + (place & kJitOffsetMask) : place;
}

std::optional<SourceFrame> JitDump::Resolve(std::uint64_t place) {
  const std::scoped_lock lock(mutex_);
  const Placing* const placing = PlacingOf(place);
  if (placing == nullptr) return std::nullopt;
  const Body& body = *placing->body;
  SourceFrame frame{.name = body.name};
  if (body.lines.empty()) return frame;
  auto line = std::ranges::upper_bound(body.lines, place & kJitOffsetMask, {}, &Line::offset);
  if (line != body.lines.begin()) --line;
  // The function gets no file: not all of its tiers have lines, and they are to be one function.
  frame.line_file = *line->file;
  frame.line = line->number;
  return frame;
}

std::optional<FrameRule> JitDump::RuleAt(std::uint64_t address, std::int64_t time, Arch arch) {
  const std::scoped_lock lock(mutex_);
  const std::optional<std::size_t> index = Find(address, time);
  if (!index) return std::nullopt;
  const Placing& placing = placings_[*index];
  return RuleInOnlyEntry(placing.body->eh_frame, address - placing.start, arch);
}

void JitDump::DropReplaced(std::int64_t time) {
  const std::scoped_lock lock(mutex_);
  std::vector<Placing> kept;
  std::map<std::uint64_t, std::uint64_t> taken;  // The starts of newer code, by its ends.
  for (auto placing = placings_.rbegin(); placing != placings_.rend(); ++placing) {
    const std::uint64_t end = placing->start + placing->size;
    const auto newer = taken.upper_bound(placing->start);
    if (newer != taken.end() && newer->second < end) continue;
    kept.push_back(*placing);
    if (placing->since <= time || !has_our_clock_) taken[end] = placing->start;
  }
  if (kept.size() >= placings_.size() - placings_.size() / 4) return;  // Not worth the copying.

  const std::deque<Body> old_bodies = std::exchange(bodies_, {});
  const std::deque<std::string> old_files = std::exchange(files_, {});
  by_id_.clear();
  placings_.clear();
  by_page_.clear();
  std::map<const std::string*, const std::string*> new_files;
  const auto copy_files = [&](Body& body) {
    for (Line& line : body.lines) {
      const std::string*& file = new_files[line.file];
      if (file == nullptr) file = &files_.emplace_back(*line.file);
      line.file = file;
    }
    return &body;
  };
  for (auto placing = kept.rbegin(); placing != kept.rend(); ++placing) {
    placing->body = copy_files(bodies_.emplace_back(*placing->body));
    Place(*placing);
  }
  copy_files(next_);
}

}  // namespace fg
