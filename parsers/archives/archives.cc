#include "parsers/archives/archives.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/archive/members.h"
#include "base/text.h"
#include "model/units.h"
#include "parsers/archives/choose_members.h"
#include "parsers/archives/perf_archive.h"
#include "parsers/archives/unpacked.h"
#include "parsers/empty_profile.h"
#include "parsers/otf2/trace_files.h"
#include "parsers/read_file.h"
#include "parsers/unread.h"

namespace fg {
namespace {

std::string ListOfMembers(const std::set<std::string>& names) {
  constexpr std::size_t kMostNames = 20;
  std::vector<std::string> quoted;
  for (const std::string& name : names) {
    if (quoted.size() == kMostNames) {
      return fmt::format("{} and {} more", Join(quoted, ", "), names.size() - kMostNames);
    }
    quoted.push_back(Excerpt(name));
  }
  return Join(quoted, ", ");
}

class ArchiveSum {
 public:
  ArchiveSum(Input& input, const ReadOptions& options) : name_(input.name()), options_(options) {
    options_.on_progress = nullptr;
    unpacked_.Add(input);
  }

  Profile Read() const {
    try {
      Profile profile = Sum();
      for (std::string& note : profile.notes) note = Renamed(note);
      for (Diagnostic& row : profile.diagnostics) row.message = Renamed(row.message);
      for (Module& module : profile.modules) module.path = Renamed(module.path);
      profile.info.command = Renamed(profile.info.command);
      return profile;
    } catch (const UsageError& error) {
      throw UsageError(Renamed(error.what()));
    } catch (const EmptyProfile& error) {
      throw EmptyProfile(Renamed(error.what()));
    } catch (const Error& error) {
      throw Error(Renamed(error.what()));
    }
  }

 private:
  Profile Sum() const {
    const std::string root = unpacked_.root();
    std::vector<std::string> paths;
    for (const std::string& name : unpacked_.files()) paths.push_back(root + name);
    LeaveOutCompanions(paths);
    std::set<std::string> others = unpacked_.non_files();
    for (const std::string& path : TakeNonProfiles(paths, options_)) {
      others.insert(path.substr(root.size()));
    }
    const auto& failures = unpacked_.failures();
    if (!failures.empty() && (!options_.keep_going || paths.empty())) {
      throw Error(failures.begin()->second);
    }
    if (paths.empty()) RefuseWithoutProfiles(others);

    Profile profile =
        ReadFiles(paths, unpacked_.has_symbols() ? unpacked_.symbols() : "", options_);
    for (const auto& [name, failure] : failures) {
      Report(profile, {DiagnosticCode::kUnreadableInput, failure});
    }
    const auto note = [&](const std::set<std::string>& names, std::string_view why) {
      if (names.empty()) return;
      Report(profile, {DiagnosticCode::kPartNotShown,
                       fmt::format("{}: left out {} {}: {}", name_,
                                   Plural(std::ssize(names), "member"), why, ListOfMembers(names)),
                       std::ssize(names)});
    };
    note(others, fmt::format("with no {}", Wanted()));
    note(unpacked_.replaced(), "that a later one of the same name replaces");
    return profile;
  }

  std::string Wanted() const {
    return options_.format.empty() ? "profile" : options_.format + " profile";
  }

  /// A further line, on the first member whose format is known but not read; or nothing.
  std::string FirstAdvice() const {
    for (const std::string& name : unpacked_.files()) {
      Input member = Input::Open(unpacked_.root() + name);
      if (const std::string advice = AdviceOnUnread(member); !advice.empty()) return "\n" + advice;
    }
    return {};
  }

  [[noreturn]] void RefuseWithoutProfiles(const std::set<std::string>& others) const {
    if (!others.empty()) {
      throw Error(fmt::format("{}: the archive holds no {} that fgkit reads, only {}{}", name_,
                              Wanted(), ListOfMembers(others), FirstAdvice()));
    }
    if (!unpacked_.has_symbols()) {
      throw EmptyProfile(fmt::format("{}: the archive is empty", name_));
    }
    throw Error(
        fmt::format("{}: this holds only the symbols that perf archive packed. Give the perf.data; "
                    "its symbols are found beside it, under its name and .tar.bz2",
                    name_));
  }

  /// The temporary folder has another name in each run, and means nothing to the user.
  std::string Renamed(std::string text) const {
    const std::string name = name_ + "/";
    for (const std::string& folder : {unpacked_.root(), unpacked_.symbols() + "/"}) {
      for (std::size_t at = 0; (at = text.find(folder, at)) != std::string::npos; at += name.size())
        text.replace(at, folder.size(), name);
    }
    return text;
  }

  std::string name_;
  ReadOptions options_;
  Unpacked unpacked_;
};

}  // namespace

bool NeedsUnpacking(Input& input, const ReadOptions& options) {
  return IsArchive(input) || !PerfArchiveBeside(input, options).empty();
}

Profile ReadUnpacked(Input& input, const ReadOptions& options) {
  if (IsArchive(input)) return ArchiveSum(input, options).Read();
  return ReadWithPerfArchive(input, PerfArchiveBeside(input, options), options);
}

void LeaveOutCompanions(std::vector<std::string>& paths) {
  LeaveOutPartsOfTraces(paths);
  std::set<std::string> all;
  std::set<std::string> symbols;
  for (const std::string& path : paths) {
    std::string_view owner = path;
    if (!ConsumeSuffix(owner, ".tar.bz2")) continue;
    if (all.empty()) all.insert(paths.begin(), paths.end());
    if (all.contains(std::string(owner)) && IsPerfArchive(path)) symbols.insert(path);
  }
  std::erase_if(paths, [&](const std::string& path) { return symbols.contains(path); });
}

}  // namespace fg
