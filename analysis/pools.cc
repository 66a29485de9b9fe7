#include "analysis/pools.h"

#include <set>

#include "base/text.h"

namespace fg {
namespace {

/// "worker-*" for "worker-12", "w[*]" for "w[3]". Empty where no number ends a word after the
/// first letter, as in "cc1plus" and "C2 Compiler".
std::string PoolPattern(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t last = name.find_last_of(kDigits);
  if (last == std::string_view::npos) return {};
  const std::size_t first = name.find_last_not_of(kDigits, last) + 1;
  const std::string_view rest = name.substr(last + 1);
  if (first < 2 && !rest.empty()) return {};
  if (first == 0 || (!rest.empty() && IsLetter(rest.front()))) return {};
  return std::string(name.substr(0, first)).append("*").append(rest);
}

}  // namespace

std::map<std::string, std::string> FindPools(const Profile& profile) {
  struct Candidate {
    std::set<std::string> names;
    bool only_programs = true;
  };
  std::map<std::string, Candidate> candidates;
  for (const Thread& thread : profile.threads) {
    const std::string pattern = PoolPattern(thread.name);
    if (pattern.empty()) continue;
    Candidate& candidate = candidates[pattern];
    candidate.names.insert(thread.name);
    candidate.only_programs &= thread.pid && thread.pid == thread.tid;
  }
  std::map<std::string, std::string> pools;
  for (const auto& [pattern, candidate] : candidates) {
    // Two processes such as gcc-11 and gcc-12 are more likely two programs than a pool.
    if (candidate.names.size() < (candidate.only_programs ? 3U : 2U)) continue;
    for (const std::string& name : candidate.names) pools[name] = pattern;
  }
  return pools;
}

}  // namespace fg
