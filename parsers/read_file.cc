// Reading by path: one file, or the sum of many.
#include "parsers/read_file.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "fgkit/read.h"
#include "model/sum.h"
#include "parsers/archives/archives.h"
#include "parsers/archives/perf_archive.h"
#include "parsers/archives/unpacked.h"
#include "parsers/read_each.h"

namespace fg {

Profile ReadProfile(const std::string& path) {
  return ReadOnePath(path, /*symbols=*/"",
                     {.parse = {.detail = {.timeline = true, .lines = true, .addresses = true}}});
}

Profile ReadProfiles(std::span<const std::string> paths, const ReadOptions& options) {
  std::vector<std::string> inputs(paths.begin(), paths.end());
  LeaveOutCompanions(inputs);
  const auto symbols = std::stable_partition(
      inputs.begin(), inputs.end(), [](const std::string& path) { return !IsPerfArchive(path); });
  if (symbols == inputs.begin() || symbols == inputs.end()) return ReadFiles(inputs, "", options);

  Unpacked unpacked;
  Attendance archives;
  for (const std::string& path : std::span(symbols, inputs.end())) {
    try {
      Input archive = Input::Open(path);
      unpacked.Add(archive);
    } catch (const Error& error) {
      if (!options.keep_going) throw;
      archives.failures.push_back(FailureOf(path, error));
    }
  }
  Profile profile = ReadFiles({inputs.begin(), symbols}, unpacked.symbols(), options);
  archives.ReportTo(profile);
  return profile;
}

Profile ReadFiles(std::span<const std::string> paths, const std::string& symbols,
                  const ReadOptions& options) {
  if (paths.size() == 1) return ReadOnePath(paths.front(), symbols, options);
  ProfileSum sum(options.keep_builds_apart);
  const Attendance all = ReadEach(paths, symbols, options, [&](Profile& one) { sum.Add(one); });
  all.RequireSome();
  Profile profile = std::move(sum).Finish();
  all.ReportTo(profile);
  return profile;
}

}  // namespace fg
