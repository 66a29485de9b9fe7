#include "emitters/listing/source_files.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/limits.h"
#include "base/text.h"

namespace fg {
namespace {

std::vector<std::string> Candidates(const std::string& recorded, const ListingOptions& options) {
  std::vector<std::string> candidates;
  std::string_view ending = recorded;
  for (ConsumePrefix(ending, "/"); !ending.empty(); TakeUntil(ending, '/')) {
    for (const std::string& folder : options.source_paths) {
      candidates.push_back((std::filesystem::path(folder) / ending).string());
    }
  }
  if (!options.symfs.empty()) candidates.push_back(fmt::format("{}/{}", options.symfs, recorded));
  candidates.push_back(recorded);
  return candidates;
}

// The profile chose the path. Devices, pipes and the files of /proc have no size, and are not read.
bool ReadSource(const std::string& path, std::string& text) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size == 0 || size > kMaxRecordBytes) return false;
  try {
    text = ReadFile(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string SourceFiles::File::Line(std::uint32_t number) const {
  constexpr std::size_t kTabWidth = 8;
  constexpr std::size_t kLongest = 1000;  // Generated code can have a megabyte on a line.
  if (number == 0 || number > lines.size()) return {};
  const std::string_view line = TrimRight(lines[number - 1]);
  std::string expanded;
  for (const char c : TruncateUtf8(line, kLongest)) {
    if (c == '\t') {
      expanded.append(kTabWidth - expanded.size() % kTabWidth, ' ');
    } else {
      expanded += c;
    }
  }
  return Printable(expanded) + (line.size() > kLongest ? "…" : "");
}

const SourceFiles::File& SourceFiles::Get(const std::string& recorded) {
  const auto [entry, added] = files_.try_emplace(recorded);
  File& file = entry->second;
  if (!added) return file;
  file.path = recorded;
  for (const std::string& path : Candidates(recorded, options_)) {
    file.found = ReadSource(path, file.text);
    if (!file.found) continue;
    options_.on_source(path);
    file.path = path;
    std::string_view rest = file.text;
    ConsumePrefix(rest, "\xef\xbb\xbf");
    while (!rest.empty()) file.lines.push_back(TakeLine(rest));
    break;
  }
  return file;
}

}  // namespace fg
