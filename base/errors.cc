#include "base/errors.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "base/escape.h"
#include "base/text.h"

namespace fg {

ParseError::ParseError(std::string_view file, Position at, std::string_view problem)
    : Error(at.line != 0 ? fmt::format("{}:{}: {}", file, at.line, problem)
                         : fmt::format("{}: byte {}: {}", file, at.byte, problem)),
      position_(at) {}

void ThrowSystemError(std::string_view action) {
  const int code = errno;
  throw Error(fmt::format("{}: {}", action, std::generic_category().message(code)));
}

UsageError UnknownChoice(std::string_view kind, std::string_view word,
                         const std::vector<std::string_view>& choices) {
  const std::string_view closest = ClosestWord(word, choices);
  const std::string advice = closest.empty()
                                 ? "choose from " + Join({choices.begin(), choices.end()}, ", ")
                                 : fmt::format("did you mean {}?", closest);
  return UsageError{fmt::format("unknown {} {}; {}", kind, Excerpt(word), advice)};
}

std::string Excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  const std::string_view kept = TruncateUtf8(text, kLongest);
  return fmt::format("\"{}{}\"", Printable(kept), kept.size() < text.size() ? "..." : "");
}

}  // namespace fg
