// Finds the functions that the user means.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/profile.h"

namespace fg {

using FunctionSet = Table<FunctionId, bool>;

/// Searches names without their arguments and return type, so that `std::` does not find
/// `parse(std::string)`. An expression that finds nothing there, or that spells out a bracket, is
/// tried on whole names; if that finds nothing, on the paths of files and modules.
/// A name as any output prints it finds its function, and is not also read as a pattern.
/// Throws UsageError, naming `flag`, for a malformed expression.
FunctionSet MatchExpressions(const Profile& profile, std::span<const std::string> expressions,
                             std::string_view flag);

/// Matches whole names in any NameStyle; a glob that finds nothing is tried on names without scope,
/// and then on gprof2dot's names for the functions of a pstats file.
FunctionSet MatchGlobs(const Profile& profile, std::span<const std::string> globs);

/// Functions whose file starts with one of `paths` or whose module contains one, and those that
/// have neither a file nor a module.
FunctionSet MatchPaths(const Profile& profile, std::span<const std::string> paths);

bool IsEmpty(const FunctionSet& functions);
FunctionSet Complement(FunctionSet functions);

/// "--focus "x" matches no function", with a suggestion if there is a name like it.
std::string NoMatchMessage(const Profile& profile, std::span<const std::string> patterns,
                           std::string_view flag);

}  // namespace fg
