#include "analysis/filters/match.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "analysis/filters/printed_names.h"
#include "analysis/filters/rename.h"
#include "base/errors.h"
#include "base/pattern.h"
#include "base/text.h"
#include "model/names.h"
#include "model/names/familiar.h"
#include "model/names/namesakes.h"

namespace fg {
namespace {

/// Adds the functions that pass `test`, and says whether any did.
template <typename Test>
bool AddMatches(const Profile& profile, FunctionSet& matches, Test test) {
  bool found = false;
  for (const FunctionId id : profile.functions.ids()) {
    if (!test(profile.functions[id])) continue;
    matches[id] = true;
    found = true;
  }
  return found;
}

/// The other names by which a user knows a function: `read` for `__GI___libc_read`, and both
/// `work (app.js:3)` and `work` for V8's spelling of that.
template <typename Test>
bool PassesByOtherName(const Profile& profile, const Function& function, Test test) {
  const std::optional<std::string> familiar = FamiliarName(profile, function);
  if (familiar && test(*familiar)) return true;
  const std::optional<LocatedName> located = SplitLocation(familiar ? *familiar : function.name);
  return located && test(std::string(located->function));
}

bool AddPrintedName(const Profile& profile, std::string_view text, FunctionSet& matches) {
  const FunctionSet printed = FunctionsPrintedAs(profile, text);
  for (const FunctionId id : printed.ids()) matches[id] = matches[id] || printed[id];
  return !IsEmpty(printed);
}

/// `[unknown]` is no class of letters, even for a profile that lacks it.
bool IsBracketedName(std::string_view text) {
  return ConsumePrefix(text, "[") && ConsumeSuffix(text, "]") && text.size() >= 4 &&
         text.find_first_of("[]^\\-") == std::string_view::npos;
}

void AddExpression(const Profile& profile, const std::string& expression, std::string_view flag,
                   FunctionSet& matches) {
  const bool is_name = AddPrintedName(profile, expression, matches);
  if ((is_name && HasPatternSyntax(expression)) || IsBracketedName(expression)) return;
  const Pattern pattern(expression, flag);
  const bool is_anchored = expression.starts_with('^') || expression.ends_with('$');
  const bool in_names = AddMatches(profile, matches, [&](const Function& function) {
    return pattern.FoundIn(WithoutSignature(function.name)) ||
           PassesByOtherName(profile, function,
                             [&](const std::string& name) { return pattern.FoundIn(name); }) ||
           (is_anchored && pattern.FoundIn(StyleName(function.name, NameStyle::kShort))) ||
           (is_anchored && function.verbatim && pattern.FoundIn(WithoutLineSuffix(function.name)));
  });
  if ((is_name || in_names) && !Contains(expression, "\\(")) return;
  const bool in_whole_names = AddMatches(
      profile, matches, [&](const Function& function) { return pattern.FoundIn(function.name); });
  if (in_names || in_whole_names) return;
  AddMatches(profile, matches, [&](const Function& function) {
    return (function.file != kNoFile && pattern.FoundIn(profile.files[function.file])) ||
           (function.module != kNoModule && pattern.FoundIn(profile.modules[function.module].path));
  });
}

/// A name such as `operator[]` or `[libc.so.6]` also matches itself.
bool MatchesGlob(const std::string& glob, const std::string& name) {
  return name == glob || fnmatch(glob.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

/// As gprof2dot spells a Python function: "app:12:main", or "~:0:<built-in method time.sleep>".
std::string PstatsName(const Profile& profile, const Frame& frame) {
  const Function& function = profile.functions[frame.function];
  const std::string_view file =
      function.file == kNoFile ? "~" : Basename(profile.files[function.file]);
  return fmt::format("{}:{}:{}", file.substr(0, file.rfind('.')), frame.line,
                     WithoutLineSuffix(function.name));
}

void AddGlob(const Profile& profile, const std::string& glob, FunctionSet& matches) {
  const bool found = AddMatches(profile, matches, [&](const Function& function) {
    return MatchesGlob(glob, function.name) ||
           PassesByOtherName(profile, function,
                             [&](const std::string& name) { return MatchesGlob(glob, name); }) ||
           MatchesGlob(glob, StyleName(function.name, NameStyle::kNoArguments)) ||
           MatchesGlob(glob, StyleName(function.name, NameStyle::kShort)) ||
           (function.verbatim && MatchesGlob(glob, std::string(WithoutLineSuffix(function.name))));
  });
  if (found) return;
  const bool in_own_names = AddMatches(profile, matches, [&](const Function& function) {
    return MatchesGlob(glob, std::string(OwnName(function.name)));
  });
  if (in_own_names || AddPrintedName(profile, glob, matches) || profile.has_stacks()) return;
  for (const Frame& frame : profile.frames) {
    if (profile.functions[frame.function].verbatim &&
        MatchesGlob(glob, PstatsName(profile, frame))) {
      matches[frame.function] = true;
    }
  }
}

}  // namespace

FunctionSet MatchExpressions(const Profile& profile, std::span<const std::string> expressions,
                             std::string_view flag) {
  FunctionSet matches(profile.functions.size());
  for (const std::string& expression : expressions) {
    AddExpression(profile, expression, flag, matches);
  }
  return matches;
}

FunctionSet MatchGlobs(const Profile& profile, std::span<const std::string> globs) {
  FunctionSet matches(profile.functions.size());
  for (const std::string& glob : globs) AddGlob(profile, glob, matches);
  return matches;
}

FunctionSet MatchPaths(const Profile& profile, std::span<const std::string> paths) {
  FunctionSet matches(profile.functions.size());
  AddMatches(profile, matches, [&](const Function& function) {
    if (function.file == kNoFile && function.module == kNoModule) return true;
    return std::ranges::any_of(paths, [&](const std::string& path) {
      return profile.files[function.file].starts_with(path) ||
             Contains(profile.modules[function.module].path, path);
    });
  });
  return matches;
}

bool IsEmpty(const FunctionSet& functions) {
  return std::find(functions.begin(), functions.end(), true) == functions.end();
}

FunctionSet Complement(FunctionSet functions) {
  for (const FunctionId id : functions.ids()) functions[id] = !functions[id];
  return functions;
}

std::string NoMatchMessage(const Profile& profile, std::span<const std::string> patterns,
                           std::string_view flag) {
  std::vector<std::string_view> names;
  for (const Function& function : profile.functions) names.push_back(OwnName(function.name));
  const std::string_view closest = ClosestWord(patterns.front(), names);
  return fmt::format("{} {} matches no function; {}", flag, Excerpt(patterns.front()),
                     closest.empty() ? "--list-functions '*' shows their names"
                                     : fmt::format("did you mean {}?", closest));
}

}  // namespace fg
