#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/view.h"
#include "base/subprocess.h"
#include "fgkit/parser.h"
#include "model/profile.h"

namespace fg {

struct EmitOptions;

/// Cost by function name, or by stack as in "main;work".
using Costs = std::map<std::string, std::int64_t>;

/// Reads `bytes` in `format`, or in the one detected if that is empty.
Profile Read(std::string_view bytes, std::string_view format = {},
             const ParseOptions& options = {});

/// The message of the Error that Read throws; empty if it throws none.
std::string ReadError(std::string_view bytes, std::string_view format = {},
                      const ParseOptions& options = {});

/// A view of the metric `event`, or of the default one, with no transform but demangling.
View ViewOf(Profile profile, std::string_view event = {});

/// Stored values, by the names as recorded. StackCosts needs a body of stacks; the other two leave
/// out zeros.
Costs StackCosts(const Profile& profile, std::string_view event = {});
Costs SelfCosts(const Profile& profile, std::string_view event = {});
Costs InclusiveCosts(const Profile& profile, std::string_view event = {});

/// The messages of the advice on a profile.
std::vector<std::string> Advice(const Profile& profile, std::string_view event);

/// What the emitter called `type` writes.
std::string Emit(const View& view, std::string_view type);
std::string Emit(const View& view, std::string_view type, const EmitOptions& options);

/// A path in the source tree, or in the build tree.
std::string SourcePath(std::string_view relative);
std::string BuildPath(std::string_view relative);

/// A path in the corpus of real profiles that FGKIT_CORPUS names; empty if it names none.
std::string CorpusPath(std::string_view relative);

/// Runs a program. One whose name starts with "fg-" is ours. Throws if it is not installed.
ProcessResult RunTool(std::vector<std::string> arguments, std::string_view input = {});

/// A new folder, removed with all that it holds at the end of the scope.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const { return path_ + "/" + std::string(name); }

  /// Returns the file's path.
  std::string Write(std::string_view name, std::string_view bytes) const;

  /// Runs a bash script in this folder, with our commands first on PATH and pipefail set.
  ProcessResult Shell(const std::string& script) const;

 private:
  std::string path_;
};

}  // namespace fg
