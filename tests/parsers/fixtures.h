#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "base/input.h"
#include "base/text.h"
#include "fgkit/parser.h"
#include "tests/support.h"

namespace fg {

/// The bytes of a file under tests/data.
inline std::string Fixture(std::string_view name) {
  return Input::Open(SourcePath("tests/data/" + std::string(name))).ReadAll();
}

/// Whether each file in tests/data/NAME is a profile on its own. A gmon.out needs its program, and
/// an OTF2 anchor the rest of its trace.
inline bool HasReadableFixtures(const Parser& parser) {
  return !parser.summary.empty() && parser.name != "gmon" && parser.name != "otf2";
}

/// Detects the format, and allows no record to be skipped.
inline Profile ReadFixture(std::string_view name, Detail detail = {}) {
  return Read(Fixture(name), {}, {.detail = detail, .strict = true});
}

inline std::string NotesOf(const Profile& profile) { return Join(profile.notes, "\n"); }

inline const Metric& DefaultMetric(const Profile& profile) {
  return profile.metrics[profile.info.default_metric];
}

/// Throws if there is none.
inline const Function& FunctionNamed(const Profile& profile, std::string_view name) {
  for (const Function& function : profile.functions) {
    if (function.name == name) return function;
  }
  throw Error("no function is called " + std::string(name));
}

inline const std::string& ModuleOf(const Profile& profile, std::string_view function) {
  return profile.modules[FunctionNamed(profile, function).module].path;
}

inline std::string Repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace fg
