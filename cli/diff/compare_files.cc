// Joins reading to comparing. It lies here because no lower layer may use both.
#include "fgkit/diff.h"
#include "fgkit/read.h"

namespace fg {

std::vector<RunSource> RunsInFiles(const std::vector<std::string>& paths, const ReadOptions& read,
                                   const DiffOptions& options) {
  ReadOptions fitted = read;
  fitted.parse.detail |= DetailFor(options.transforms);
  fitted.keep_marks = options.exact_names;
  std::vector<RunSource> runs;
  runs.reserve(paths.size());
  for (const std::string& path : paths) {
    runs.push_back({path, [path, fitted](int jobs) mutable {
                      fitted.parse.jobs = jobs;
                      Input input = Input::Open(path);
                      return ReadProfile(input, fitted);
                    }});
  }
  return runs;
}

Diff CompareFiles(const std::vector<std::string>& before, const std::vector<std::string>& after,
                  const DiffOptions& options) {
  return CompareSources(RunsInFiles(before, {}, options), RunsInFiles(after, {}, options), options);
}

}  // namespace fg
