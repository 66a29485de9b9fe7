#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/verdict_words.h"
#include "model/names/code_kind.h"
#include "model/profile.h"

namespace fg {

struct FlameName {
  std::string text;
  std::shared_ptr<const std::string> module_path;  ///< Null for none. Thousands have the same.
  CodeKind kind = CodeKind::kOwn;
  bool is_code = true;  ///< False for the root, a process or a thread.
  bool bottleneck = false;
  bool is_waker = false;             ///< Of the thread that ended a wait, in an off-CPU profile.
  bool has_states = false;           ///< Its colour tells of its state, and not of its kind.
  std::optional<ThreadState> state;  ///< Absent if its time is in several.
  bool inlined = false;

  std::string_view module() const { return module_path ? *module_path : std::string_view(); }
};

Table<ModuleId, std::shared_ptr<const std::string>> SharedModulePaths(const Profile& profile);

/// One frame of a difference. `before` and `after` are inclusive.
struct FlameChange {
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::int64_t self_before = 0;
  std::int64_t self_after = 0;
  std::int64_t margin = 0;  ///< Half the width of the interval around after - before.
  Verdict verdict = Verdict::kSame;
  VerdictWords words;
  bool on_both_sides = false;  ///< Its function is, even if this frame is not.
};

/// What a flame graph shows. Node 0 is the root, with name 0, and each node comes after its
/// parent. No value is negative.
struct FlameTree {
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t name = 0;
    std::int64_t self = 0;
    std::int64_t total = 0;  ///< Set by SumTotals.
  };

  std::vector<FlameName> names{{.text = "all", .is_code = false}};
  std::vector<Node> nodes{Node{}};
  /// For a flame chart, where each node starts; siblings come in that order. Otherwise empty.
  std::vector<std::int64_t> starts;
  /// For a difference, one for each node. Otherwise empty.
  std::vector<FlameChange> changes;

  /// For each name, the cost of the stacks that have a frame with its text; or empty.
  std::vector<std::int64_t> name_totals;
  std::vector<std::int64_t> name_totals_before;  ///< In a difference, where those are after.

  Metric metric;
  double value_scale = 1;    ///< The metric's raw values for each unit of ours.
  bool only_shares = false;  ///< Values mean nothing but as percentages.
  std::int64_t whole = 0;    ///< The value that is 100%, if above the root's total.
  bool prefers_icicle = false;
  std::vector<std::string> caption;
  std::string program;   ///< For the title; empty if it is not known.
  std::string headline;  ///< Of a difference: what changed most, in one sentence.

  std::uint32_t Add(std::uint32_t parent, std::uint32_t name) {
    nodes.push_back({.parent = parent, .name = name});
    return static_cast<std::uint32_t>(nodes.size() - 1);
  }

  /// Sets each total, which must be 0, from the self values.
  void SumTotals();
};

}  // namespace fg
