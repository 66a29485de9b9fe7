#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace fg {

/// Files in one folder whose names sort by time, as app-20270131T090500.000Z.fgs does.
class FileSeries {
 public:
  /// `extension` starts with a dot.
  FileSeries(std::filesystem::path folder, const std::string& stem, std::string extension);

  /// For the user, with a star in place of the time.
  std::string Pattern() const { return PathWith("*"); }

  /// An unused path for `date`, in nanoseconds since 1970, that sorts after the last one given even
  /// if the clock was set back. Makes the folder if it is missing, or throws Error.
  std::string NextPath(std::int64_t date);

  /// Removes the oldest files of the series, whichever run wrote them, until the rest take at most
  /// `bytes`. Throws Error, after removing what it can, if one of them stays.
  void ShrinkTo(std::int64_t bytes) const;

 private:
  std::string PathWith(std::string_view time) const;
  bool HasName(std::string_view name) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::string extension_;
  std::int64_t last_millisecond_ = 0;
};

}  // namespace fg
