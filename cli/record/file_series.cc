#include "cli/record/file_series.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>
#include <map>
#include <utility>

#include "base/errors.h"
#include "base/text.h"

namespace fg {
namespace {

/// ISO 8601, in UTC.
std::string TimeInName(std::int64_t milliseconds) {
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%S", &parts);
  return fmt::format("{}.{:03}Z", text.data(), milliseconds % 1000);
}

}  // namespace

FileSeries::FileSeries(std::filesystem::path folder, const std::string& stem, std::string extension)
    : folder_(std::move(folder)), prefix_(stem + "-"), extension_(std::move(extension)) {}

std::string FileSeries::PathWith(std::string_view time) const {
  return folder_ / fmt::format("{}{}{}", prefix_, time, extension_);
}

bool FileSeries::HasName(std::string_view name) const {
  constexpr std::string_view kShape = "00000000T000000.000Z";
  return ConsumePrefix(name, prefix_) && ConsumeSuffix(name, extension_) &&
         std::ranges::equal(name, kShape, {}, [](char c) { return IsDigit(c) ? '0' : c; });
}

std::string FileSeries::NextPath(std::int64_t date) {
  std::error_code error;
  if (!folder_.empty()) std::filesystem::create_directories(folder_, error);
  if (error) {
    throw Error(fmt::format("{}: cannot make the folder: {}", folder_.string(), error.message()));
  }
  std::string path;
  do {
    last_millisecond_ = std::max(last_millisecond_ + 1, date / 1'000'000);
    path = PathWith(TimeInName(last_millisecond_));
  } while (std::filesystem::exists(std::filesystem::symlink_status(path, error)));
  return path;
}

void FileSeries::ShrinkTo(std::int64_t bytes) const {
  std::map<std::string, std::int64_t, std::greater<>> newest_first;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_.empty() ? "." : folder_, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string& path = entry->path().native();
    struct stat status {};
    if (HasName(Basename(path)) && lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      // An idle program's files are far smaller than the block that each of them takes.
      newest_first[path] = std::max<std::int64_t>(status.st_size, status.st_blocks * S_BLKSIZE);
    }
  }
  std::string failure;
  if (error) failure = fmt::format("{}: cannot list the files: {}", Pattern(), error.message());
  for (const auto& [path, size] : newest_first) {
    bytes -= size;
    if (bytes >= 0) continue;
    std::filesystem::remove(path, error);
    if (error) failure = fmt::format("{}: cannot remove it: {}", path, error.message());
  }
  if (!failure.empty()) throw Error(failure);
}

}  // namespace fg
