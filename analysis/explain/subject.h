#pragma once

#include <string>
#include <string_view>

namespace fg::explain {

/// A demangled name as rules see it, the same for every compiler and standard library: without
/// arguments, template arguments, inline namespaces, ABI tags, symbol versions, the suffixes of
/// clones, and glibc's `__GI_` and `__libc_`.
///
/// What only the arguments tell is kept: a copy constructor or copy assignment is `Class::(copy)`,
/// a string made of one character repeated is `std::basic_string::(fill)`, and the `+` of strings
/// is `std::basic_string::operator+`.
std::string SubjectOf(std::string_view name);

/// `work` for `work (app.py:12)`, as a script has a function of its own for each line.
std::string_view WithoutScriptLine(std::string_view name);

}  // namespace fg::explain
