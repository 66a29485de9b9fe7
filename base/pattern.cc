#include "base/pattern.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/errors.h"

namespace fg {

Pattern::Pattern(const std::string& expression, std::string_view flag)
    : compiled_(std::make_shared<const RE2>(expression, RE2::Quiet)) {
  if (!compiled_->ok()) {
    throw UsageError(fmt::format("{}: {} is not a regular expression: {}", flag,
                                 Excerpt(expression), compiled_->error()));
  }
}

bool Pattern::FoundIn(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

bool Pattern::MatchesWhole(std::string_view text) const {
  return RE2::FullMatch({text.data(), text.size()}, *compiled_);
}

}  // namespace fg
