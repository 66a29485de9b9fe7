// Known patterns of waste, as rows of data.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fg::explain {

/// No smaller share is worth a finding.
inline constexpr double kLeastShare = 0.03;

/// How much of what a matching frame calls is the rule's cost.
enum class Reach : std::uint8_t {
  kAll,
  kLibrary,  ///< All but the user's code, other than its copy constructors and the like.
  kWeak,     ///< The same, nor what a rule that is not weak matches.
};

/// Which samples a rule is about.
enum class When : std::uint8_t {
  kRunning,        ///< Any that are not known to wait.
  kSurelyRunning,  ///< The same frames could also be waiting, which would mean something else.
  kAlways,
};

/// What has to hold besides the frames.
enum class Proof : std::uint8_t {
  kNone,
  kTightLoop,  ///< The line is most of what the lines around it cost, and counts as a whole.
  kRepeated,   ///< The thread waits there again and again, and is no helper in the background.
};

/// A stack belongs to the outermost frame that a rule matches, so the `malloc` below a growing
/// vector is regrowth. Of two rules that match one frame, the earlier wins.
///
/// Patterns are regular expressions for a function's SubjectOf. Those that are built in must match
/// all of it, and the user's any part.
struct Rule {
  std::string_view name;  ///< Empty for a row that only keeps later ones from matching.
  std::string_view match;
  std::string_view under;   ///< If not empty, a caller must match this.
  std::string_view unless;  ///< What is called from here on is not the rule's.
  std::string_view doubt;   ///< If much of the cost is below these, the pattern is another.
  /// Matches a costly line of the user's source and the next few, without comments or line breaks.
  std::string_view source;
  std::string_view states;  ///< Waits for these reasons are the rule's, if they are no other's.
  /// Rules whose aftermath this is, as `free` is of a copy. The cost goes to them where it can.
  std::string_view follows;
  Reach reach = Reach::kAll;
  When when = When::kRunning;
  Proof proof = Proof::kNone;
  double least = kLeastShare;
  bool in_own_code = false;  ///< It may match a function that the user wrote.
  bool is_users = false;     ///< It then wins over all that are built in.
  /// Follows "31% of the time goes to". Where these two are empty, they are those of the first row
  /// of the same name.
  std::string_view summary;
  std::string_view advice;
};

std::span<const Rule> BuiltInRules();

/// The user's rules, then those built in that they do not turn off, each with a summary and advice.
/// The result points into `files`. Throws UsageError.
std::vector<Rule> AllRules(std::span<const std::string> files);

/// The names of the rules that `files` turn off, which need not be rows.
std::vector<std::string_view> RulesTurnedOff(std::span<const std::string> files);

/// Throws UsageError, naming `path` and the line, unless `text` is a rule file.
void CheckRuleFile(std::string_view text, std::string_view path);

}  // namespace fg::explain
