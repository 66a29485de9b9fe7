#include "analysis/labels.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "base/escape.h"
#include "base/text.h"
#include "model/names/familiar.h"
#include "model/names/fit_distinct.h"

namespace fg {
namespace {

/// Indexes of labels that look the same.
using Group = std::vector<std::size_t>;

// A label may grow by this much to tell it from another.
constexpr std::size_t kMostAdded = 40;

class Disambiguator {
 public:
  Disambiguator(const View& view, std::span<const FunctionId> functions,
                std::vector<std::string>& labels)
      : view_(view), profile_(*view.profile), functions_(functions), labels_(labels) {}

  void Run() {
    Group all(labels_.size());
    std::iota(all.begin(), all.end(), 0);
    CollectLookalikes(all, groups_);
    if (groups_.empty()) return;

    for (const NameStyle style : {NameStyle::kNoArguments, NameStyle::kFull}) {
      Refine([&](const Group& group) { return Restyled(group, style); });
    }
    Refine([&](const Group& group) { return WithDifference(group); });
    RefineBySuffix(" in {}", [&](FunctionId id) { return HostName(id); });
    RefineBySuffix(" [{}]", [&](FunctionId id) {
      return std::string(Basename(profile_.modules[profile_.functions[id].module].path));
    });
    RefineBySuffix(" ({})", [&](FunctionId id) { return std::string(Basename(FileOf(id))); });
    RefineBySuffix(" ({})", [&](FunctionId id) { return FileOf(id); });
    NumberTheRest();
  }

 private:
  using Proposal = std::vector<std::string>;  ///< New labels for a group, or none.

  std::string NameAt(std::size_t i) const {
    const Function& row = profile_.functions[functions_[i]];
    return view_.familiar_names ? FamiliarName(profile_, row, true).value_or(row.name) : row.name;
  }
  const std::string& FileOf(FunctionId id) const {
    return profile_.files[profile_.functions[id].file];
  }

  std::string HostName(FunctionId id) const {
    const auto host = view_.history->hosts.find(id);
    if (host == view_.history->hosts.end()) return {};
    return FitLabel(profile_.functions[host->second].name, kMostAdded);
  }

  void CollectLookalikes(const Group& members, std::vector<Group>& groups) const {
    absl::flat_hash_map<std::string_view, Group> by_label;
    for (const std::size_t i : members) by_label[labels_[i]].push_back(i);
    for (auto& [label, group] : by_label) {
      if (group.size() > 1) groups.push_back(std::move(group));
    }
  }

  /// Takes each proposal that tells some of its group apart.
  void Refine(const std::function<Proposal(const Group&)>& propose) {
    std::vector<Group> left;
    for (const Group& group : groups_) {
      Proposal proposal = propose(group);
      if (std::ranges::adjacent_find(proposal, std::not_equal_to<>()) != proposal.end()) {
        for (std::size_t i = 0; i < group.size(); ++i) labels_[group[i]] = std::move(proposal[i]);
      }
      CollectLookalikes(group, left);
    }
    groups_ = std::move(left);
  }

  void RefineBySuffix(fmt::format_string<const std::string&> format,
                      const std::function<std::string(FunctionId)>& detail_of) {
    Refine([&](const Group& group) {
      Proposal proposal;
      for (const std::size_t i : group) {
        const std::string detail = detail_of(functions_[i]);
        proposal.push_back(detail.empty() ? labels_[i] : labels_[i] + fmt::format(format, detail));
      }
      return proposal;
    });
  }

  Proposal Restyled(const Group& group, NameStyle style) const {
    Proposal proposal;
    for (const std::size_t i : group) {
      proposal.push_back(StyleName(NameAt(i), style));
      if (proposal.back().size() > labels_[i].size() + kMostAdded) return {};
    }
    return proposal;
  }

  /// For long names: the place where they first differ.
  Proposal WithDifference(const Group& group) const {
    const std::string first = NameAt(group.front());
    std::size_t common = first.size();
    for (const std::size_t i : group) {
      const std::string other = NameAt(i);
      const auto differs = std::ranges::mismatch(first, other).in1;
      common = std::min(common, static_cast<std::size_t>(differs - first.begin()));
    }
    Proposal proposal;
    for (const std::size_t i : group) {
      proposal.push_back(fmt::format("{} […{}…]", labels_[i], ExcerptAt(NameAt(i), common)));
    }
    return proposal;
  }

  /// Goes over all labels, because a refined one may have become like that of another group.
  void NumberTheRest() {
    absl::flat_hash_set<std::string> taken;
    absl::flat_hash_map<std::string, int> last_number;
    for (std::string& label : labels_) {
      if (taken.insert(label).second) continue;
      const std::string plain = label;
      int& number = last_number.try_emplace(plain, 1).first->second;
      do {
        label = fmt::format("{} #{}", plain, ++number);
      } while (!taken.insert(label).second);
    }
  }

  const View& view_;
  const Profile& profile_;
  std::span<const FunctionId> functions_;
  std::vector<std::string>& labels_;
  std::vector<Group> groups_;
};

}  // namespace

std::string FunctionLabel(const View& view, FunctionId function, NameStyle usual) {
  const Function& row = view.profile->functions[function];
  const std::optional<std::string> familiar =
      view.familiar_names ? FamiliarName(*view.profile, row, view.name_style == NameStyle::kFull)
                          : std::nullopt;
  return StyleName(familiar ? *familiar : row.name,
                   view.name_style.value_or(row.verbatim ? NameStyle::kFull : usual));
}

Table<FunctionId, std::string> FunctionLabels(const View& view, NameStyle usual) {
  View as_recorded = view;
  as_recorded.familiar_names = false;
  Table<FunctionId, std::string> labels;
  labels.reserve(view.profile->functions.size());
  for (const FunctionId function : view.profile->functions.ids()) {
    labels.Add(FunctionLabel(as_recorded, function, usual));
  }
  return labels;
}

std::vector<std::string> DistinctLabels(const View& view, std::span<const FunctionId> functions,
                                        const LabelOptions& options) {
  std::vector<std::string> labels;
  labels.reserve(functions.size());
  for (const FunctionId function : functions) {
    labels.push_back(FunctionLabel(view, function, options.usual));
    if (options.longest != 0) labels.back() = FitLabel(labels.back(), options.longest);
  }
  Disambiguator(view, functions, labels).Run();
  return labels;
}

}  // namespace fg
