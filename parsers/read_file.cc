// Reading by path: one file, or the sum of many.
#include "parsers/read_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "base/ordered_commits.h"
#include "base/parallel.h"
#include "fgkit/read.h"
#include "model/sum.h"
#include "parsers/archives/archives.h"
#include "parsers/archives/perf_archive.h"
#include "parsers/archives/unpacked.h"
#include "parsers/empty_profile.h"
#include "parsers/joined_files.h"
#include "parsers/otf2/trace_files.h"

namespace fg {
namespace {

using Paths = std::span<const std::string>;

/// Nothing for what cannot be read twice, such as a pipe.
std::optional<std::uint64_t> SizeOfFile(const std::string& path) {
  std::error_code error;
  const std::uint64_t size = path == "-" ? 0 : std::filesystem::file_size(path, error);
  return path == "-" || error ? std::nullopt : std::optional(size);
}

Profile ReadPath(const std::string& path, const std::string& symbols, const ReadOptions& given) {
  Input input = Input::Open(AnchorIfTraceFolder(path), given.on_progress);
  const ReadOptions options = WithSymbols(input, symbols, given);
  Profile profile = ReadProfile(input, options);
  if (!options.keep_times) ForgetTimesAndIds(profile);
  return profile;
}

/// The format that all of `paths` probably have; null if the first does not tell.
const Parser* LikelyParser(Paths paths, const ReadOptions& options) {
  if (!options.format.empty()) return &FindParser(options.format, options.parsers);
  if (paths.empty() || !SizeOfFile(paths.front())) return nullptr;
  try {
    return DetectParser(Input::Open(paths.front()).Peek(kSniffBytes), options.parsers);
  } catch (const Error&) {
    return nullptr;  // The fault shows again when the file is read.
  }
}

/// Cuts `paths` into the units that one thread reads. Small files share one if `joinable`.
std::vector<Paths> MakeBatches(Paths paths, bool joinable) {
  constexpr std::uint64_t kBatchBytes = 3 << 20;
  std::vector<Paths> batches;
  std::uint64_t bytes = kBatchBytes;
  for (const std::string& path : paths) {
    const std::uint64_t size = joinable ? SizeOfFile(path).value_or(kBatchBytes) : kBatchBytes;
    if (size < kBatchBytes && bytes + size < kBatchBytes) {
      batches.back() = {batches.back().data(), batches.back().size() + 1};
      bytes += size;
    } else {
      batches.emplace_back(&path, 1);
      bytes = size;
    }
  }
  return batches;
}

struct Batch {
  std::vector<Profile> profiles;
  std::vector<std::string> empties;   ///< Why each input that holds nothing is so.
  std::vector<std::string> failures;  ///< Why each input that is left out could not be read.
};

/// The message of `error`, which starts with the input's name.
std::string FailureOf(const std::string& path, const Error& error) {
  const std::string_view name = path == "-" ? std::string_view("<stdin>") : path;
  const std::string_view message = error.what();
  return message.starts_with(name) ? std::string(message) : fmt::format("{}: {}", name, message);
}

void ReportFailures(std::vector<std::string> failures, Profile& profile) {
  for (std::string& failure : failures) {
    Report(profile, {DiagnosticCode::kUnreadableInput, std::move(failure)});
  }
}

Batch ReadBatch(Paths paths, const Parser* likely, const std::string& symbols,
                const ReadOptions& options) {
  Batch batch;
  if (std::optional<Profile> joined =
          paths.size() > 1 ? ReadJoined(paths, *likely, options) : std::nullopt) {
    if (!options.keep_times) ForgetTimesAndIds(*joined);
    batch.profiles.push_back(std::move(*joined));
    return batch;
  }
  for (const std::string& path : paths) {
    try {
      batch.profiles.push_back(ReadPath(path, symbols, options));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (!options.parse.strict && dynamic_cast<const EmptyProfile*>(&error) != nullptr) {
        batch.empties.emplace_back(error.what());
      } else if (options.keep_going) {
        batch.failures.push_back(FailureOf(path, error));
      } else {
        throw;
      }
    }
  }
  return batch;
}

}  // namespace

Profile ReadProfile(const std::string& path) {
  return ReadPath(path, /*symbols=*/"",
                  {.parse = {.detail = {.timeline = true, .lines = true, .addresses = true}}});
}

Profile ReadProfiles(Paths paths, const ReadOptions& options) {
  std::vector<std::string> inputs(paths.begin(), paths.end());
  LeaveOutCompanions(inputs);
  const auto symbols = std::stable_partition(
      inputs.begin(), inputs.end(), [](const std::string& path) { return !IsPerfArchive(path); });
  if (symbols == inputs.begin() || symbols == inputs.end()) return ReadFiles(inputs, "", options);

  Unpacked unpacked;
  std::vector<std::string> failures;
  for (const std::string& path : Paths(symbols, inputs.end())) {
    try {
      Input archive = Input::Open(path);
      unpacked.Add(archive);
    } catch (const Error& error) {
      if (!options.keep_going) throw;
      failures.push_back(FailureOf(path, error));
    }
  }
  Profile profile = ReadFiles({inputs.begin(), symbols}, unpacked.symbols(), options);
  ReportFailures(std::move(failures), profile);
  return profile;
}

Profile ReadFiles(Paths paths, const std::string& symbols, const ReadOptions& options) {
  ReadOptions each = options;
  each.parse.detail.timeline &= options.keep_times;
  if (paths.size() == 1) return ReadPath(paths.front(), symbols, each);

  // Detection stops at the first parser that is certain, so the likely one goes first.
  const Parser* const likely = LikelyParser(paths, options);
  std::vector<Parser> parsers(options.parsers.begin(), options.parsers.end());
  if (likely != nullptr) {
    const auto place = parsers.begin() + (likely - options.parsers.data());
    std::rotate(parsers.begin(), place, place + 1);
  }
  const std::vector<Paths> batches = MakeBatches(paths, likely != nullptr && CanBeJoined(*likely));
  const int jobs = ResolveJobs(options.parse.jobs);
  each.parsers = parsers;
  each.on_progress = nullptr;
  each.parse.jobs =
      static_cast<int>(std::max<std::size_t>(jobs / std::max<std::size_t>(batches.size(), 1), 1));

  ProfileSum sum(options.keep_builds_apart);
  std::vector<std::string> empties;
  std::vector<std::string> failures;
  OrderedCommits commits;
  ParallelFor(batches.size(), jobs, [&](std::size_t index) {
    Batch batch;
    commits.Run(
        index, [&] { batch = ReadBatch(batches[index], likely, symbols, each); },
        [&] {
          for (Profile& profile : batch.profiles) sum.Add(profile);
          std::ranges::move(batch.empties, std::back_inserter(empties));
          std::ranges::move(batch.failures, std::back_inserter(failures));
          if (options.on_progress) options.on_progress(index + 1, batches.size());
        });
  });
  if (empties.size() == paths.size()) throw Error(empties.empty() ? "no input" : empties.front());
  if (empties.size() + failures.size() == paths.size()) {
    throw Error(
        fmt::format("{}\nNone of the {} inputs could be read", failures.front(), paths.size()));
  }
  Profile profile = std::move(sum).Finish();
  ReportFailures(std::move(failures), profile);
  if (!empties.empty()) {
    Report(profile, {DiagnosticCode::kEmptyInput,
                     fmt::format("{} of {} inputs added nothing. {}", empties.size(), paths.size(),
                                 empties.front()),
                     std::ssize(empties)});
  }
  return profile;
}

}  // namespace fg
