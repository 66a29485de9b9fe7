#include "parsers/pprof/frame_filter.h"

#include <fmt/format.h>

#include <string>

#include "base/text.h"
#include "model/names.h"

namespace fg::pprof {
namespace {

/// The name that pprof matches against: demangled, and cut before the argument list.
std::string MatchedName(std::string_view name) {
  if (MayBeMangled(name)) return StyleName(Demangle(name), NameStyle::kShort);
  ConsumePrefix(name, ".");
  std::size_t end = name.find('(');
  while (end != std::string_view::npos &&
         (name.substr(end).starts_with("(anonymous namespace)") ||
          (name.substr(0, end).ends_with("operator") && name.substr(end).starts_with("()")))) {
    end = name.find('(', end + 1);
  }
  return std::string(name.substr(0, end));
}

}  // namespace

FrameFilter::FrameFilter(const Message& message, ProfileBuilder& out) : profile_(out.profile()) {
  if (message.drop_frames.empty()) return;
  try {
    if (!message.keep_frames.empty())
      keep_.emplace(std::string(message.keep_frames), "keep_frames");
    drop_.emplace(std::string(message.drop_frames), "drop_frames");
  } catch (const UsageError& error) {
    out.Report(DiagnosticCode::kUnusedOption,
               fmt::format("no frames are dropped, because of the profile's {}", error.what()));
  }
}

bool FrameFilter::Drops(FunctionId function) {
  verdicts_.resize(profile_.functions.size());
  std::optional<bool>& verdict = verdicts_[function];
  if (!verdict) {
    const Function& row = profile_.functions[function];
    const std::string name = MatchedName(row.name);
    verdict = !IsUnknownSymbol(row.name, profile_.modules[row.module].path) &&
              drop_->MatchesWhole(name) && !(keep_ && keep_->MatchesWhole(name));
  }
  return *verdict;
}

}  // namespace fg::pprof
