// Joins reading to comparing. It lies here because no lower layer may use both.
#include <filesystem>

#include "fgkit/diff.h"
#include "fgkit/read.h"

namespace fg {
namespace {

/// The first run speaks for its side. A pipe cannot be read twice, and is most often such text.
bool MayBePerfScript(const std::vector<std::string>& paths) {
  if (paths.empty()) return false;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(paths.front(), ignored)) return true;
  Input input = Input::Open(paths.front());
  return DetectParser(input.Peek(kSniffBytes)) == &FindParser("perf");
}

}  // namespace

ReadOptions ReadAlike(const std::vector<std::string>& before, const std::vector<std::string>& after,
                      ReadOptions read) {
  read.parse.tail_calls = !MayBePerfScript(before) && !MayBePerfScript(after);
  return read;
}

std::vector<RunSource> RunsInFiles(const std::vector<std::string>& paths, const ReadOptions& read,
                                   const DiffOptions& options) {
  ReadOptions fitted = read;
  fitted.parse.detail = DetailFor(options.transforms);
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
  const ReadOptions read = ReadAlike(before, after, {});
  return CompareSources(RunsInFiles(before, read, options), RunsInFiles(after, read, options),
                        options);
}

}  // namespace fg
