#include "viewer/search.h"

#include <re2/re2.h>

#include "base/text.h"

namespace fg::viewer {

Search::Search(const std::string& typed, bool as_expression) {
  if (typed.empty()) return;
  RE2::Options options(RE2::Quiet);
  options.set_literal(!as_expression);
  options.set_case_sensitive(ToLower(typed) != typed);
  // A name that was copied from the screen may have a mark where it was cut.
  std::string_view text = typed;
  ConsumePrefix(text, "…");
  ConsumeSuffix(text, "…");
  pattern_ = std::make_shared<const RE2>(std::string(text), options);
}

bool Search::FoundIn(std::string_view text) const {
  return pattern_ && pattern_->ok() && RE2::PartialMatch({text.data(), text.size()}, *pattern_);
}

std::string Exactly(const std::string& text) { return "^" + RE2::QuoteMeta(text) + "$"; }

}  // namespace fg::viewer
