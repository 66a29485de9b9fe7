#include "parsers/archives/perf_archive.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/archive/members.h"
#include "base/text.h"
#include "parsers/archives/unpacked.h"
#include "parsers/perf_data/perf_data.h"

namespace fg {
namespace {

bool IsPerfData(Input& input) { return SniffPerfData(input.Peek(kSniffBytes)) != Confidence::kNo; }

}  // namespace

bool IsPerfArchive(const std::string& path) {
  const std::string_view name = Basename(path);
  if (!Contains(name, ".tar") && !Contains(name, ".tbz") && !name.ends_with(".tgz")) return false;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  try {
    // A tar starts with the name of its first member, and perf puts a link first.
    Input input = Input::Open(path);
    return IsArchive(input) && input.Peek(kSniffBytes).starts_with(".build-id/");
  } catch (const Error&) {
    return false;
  }
}

std::string PerfArchiveBeside(Input& input, const ReadOptions& options) {
  if (input.path().empty() || !IsPerfData(input)) return {};
  for (const std::string& folder : options.parse.debug_dirs) {
    if (Basename(folder) == kPerfArchiveFolder) return {};
  }
  // The second is what the tar of `perf archive --all` unpacks to.
  for (const std::string& path :
       {input.path() + ".tar.bz2",
        std::filesystem::path(input.path()).replace_filename("perf.symbols.tar.bz2").string()}) {
    if (IsPerfArchive(path)) return path;
  }
  return {};
}

ReadOptions WithSymbols(Input& input, const std::string& symbols, ReadOptions options) {
  if (!symbols.empty() && IsPerfData(input)) options.parse.debug_dirs.push_back(symbols);
  return options;
}

Profile ReadWithPerfArchive(Input& input, const std::string& path, const ReadOptions& options) {
  Unpacked unpacked;
  std::string fault;
  try {
    Input archive = Input::Open(path);
    unpacked.Add(archive);
  } catch (const Error& error) {
    fault = error.what();
  }
  Profile profile = ReadProfile(input, WithSymbols(input, unpacked.symbols(), options));
  if (!fault.empty()) {
    Report(profile, {DiagnosticCode::kUnusableBinary,
                     fmt::format("some symbols may be missing. {}", fault)});
  }
  return profile;
}

}  // namespace fg
