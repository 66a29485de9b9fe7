#include "parsers/read_each.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <utility>

#include "base/ordered_commits.h"
#include "base/parallel.h"
#include "model/sum.h"
#include "parsers/archives/perf_archive.h"
#include "parsers/empty_profile.h"
#include "parsers/joined_files.h"
#include "parsers/otf2/trace_files.h"

namespace fg {
namespace batches {
namespace {

using Paths = std::span<const std::string>;

/// Nothing for what cannot be read twice, such as a pipe.
std::optional<std::uint64_t> SizeOfFile(const std::string& path) {
  std::error_code error;
  const std::uint64_t size = path == "-" ? 0 : std::filesystem::file_size(path, error);
  return path == "-" || error ? std::nullopt : std::optional(size);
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
  std::vector<std::pair<std::string, Profile>> profiles;  ///< With the path of its first input.
  std::vector<std::string> empties;   ///< Why each input that holds nothing is so.
  std::vector<std::string> failures;  ///< Why each input that is left out could not be read.
};

Batch ReadBatch(Paths paths, const Parser* likely, const std::string& symbols,
                const ReadOptions& options) {
  Batch batch;
  if (std::optional<Profile> joined =
          paths.size() > 1 ? ReadJoined(paths, *likely, options) : std::nullopt) {
    if (!options.keep_times) ForgetTimesAndIds(*joined);
    batch.profiles.emplace_back(paths.front(), std::move(*joined));
    return batch;
  }
  for (const std::string& path : paths) {
    try {
      batch.profiles.emplace_back(path, ReadOnePath(path, symbols, options));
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
}  // namespace batches

Profile ReadOnePath(const std::string& path, const std::string& symbols, ReadOptions options) {
  options.parse.detail.timeline &= options.keep_times;
  Input input = Input::Open(AnchorIfTraceFolder(path), options.on_progress);
  Profile profile = ReadProfile(input, WithSymbols(input, symbols, options));
  if (!options.keep_times) ForgetTimesAndIds(profile);
  return profile;
}

std::string FailureOf(const std::string& path, const Error& error) {
  const std::string_view name = path == "-" ? std::string_view("<stdin>") : path;
  const std::string_view message = error.what();
  return message.starts_with(name) ? std::string(message) : fmt::format("{}: {}", name, message);
}

void Attendance::RequireSome() const {
  if (std::ssize(empties) == inputs) throw Error(empties.empty() ? "no input" : empties.front());
  if (std::ssize(empties) + std::ssize(failures) != inputs) return;
  if (inputs == 1) throw Error(failures.front());
  throw Error(fmt::format("{}\nNone of the {} inputs could be read", failures.front(), inputs));
}

void Attendance::ReportTo(Profile& sum) const {
  for (const std::string& failure : failures)
    Report(sum, {DiagnosticCode::kUnreadableInput, failure});
  if (empties.empty()) return;
  Report(sum,
         {DiagnosticCode::kEmptyInput,
          fmt::format("{} of {} inputs added nothing. {}", empties.size(), inputs, empties.front()),
          std::ssize(empties)});
}

void Attendance::Admit(const std::string& name, const std::function<void()>& add) {
  try {
    add();
  } catch (const Error& error) {
    throw Error(FailureOf(name, error) + (first.empty() ? "" : "\nThe sum began with " + first));
  }
  if (first.empty()) first = name;
}

Attendance ReadEach(std::span<const std::string> paths, const std::string& symbols,
                    const ReadOptions& options, const std::function<void(Profile&)>& take) {
  // Detection stops at the first parser that is certain, so the likely one goes first.
  const Parser* const likely = batches::LikelyParser(paths, options);
  std::vector<Parser> parsers(options.parsers.begin(), options.parsers.end());
  if (likely != nullptr) {
    const auto place = parsers.begin() + (likely - options.parsers.data());
    std::rotate(parsers.begin(), place, place + 1);
  }
  const auto runs = batches::MakeBatches(paths, likely != nullptr && CanBeJoined(*likely));
  const int jobs = ResolveJobs(options.parse.jobs);
  ReadOptions each = options;
  each.parse.detail.timeline &= options.keep_times;
  each.parsers = parsers;
  each.on_progress = nullptr;
  each.parse.jobs =
      static_cast<int>(std::max<std::size_t>(jobs / std::max<std::size_t>(runs.size(), 1), 1));

  Attendance all{.inputs = std::ssize(paths)};
  OrderedCommits commits;
  ParallelFor(runs.size(), jobs, [&](std::size_t index) {
    batches::Batch batch;
    commits.Run(
        index, [&] { batch = batches::ReadBatch(runs[index], likely, symbols, each); },
        [&] {
          for (auto& read : batch.profiles) all.Admit(read.first, [&] { take(read.second); });
          std::ranges::move(batch.empties, std::back_inserter(all.empties));
          std::ranges::move(batch.failures, std::back_inserter(all.failures));
          if (options.on_progress) options.on_progress(index + 1, runs.size());
        });
  });
  return all;
}

}  // namespace fg
