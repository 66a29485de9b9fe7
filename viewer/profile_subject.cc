#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/filters/owners.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "emitters/flame/grow_tree.h"
#include "emitters/flame/state_tree.h"
#include "emitters/title.h"
#include "fgkit/query.h"
#include "fgkit/render.h"
#include "viewer/function_index.h"
#include "viewer/narrowing.h"
#include "viewer/subject.h"

namespace fg::viewer {
namespace {

/// What all choices from one profile share.
struct WholeProfile {
  View detailed;
  View outline;
  std::shared_ptr<const FunctionIndex> index;
};

class ProfileSubject final : public Subject {
 public:
  ProfileSubject(std::shared_ptr<const WholeProfile> whole, const Choice& choice)
      : whole_(std::move(whole)),
        choice_(choice),
        view_(WithSomethingToDraw(Narrow(whole_->outline, choice))),
        profile_(*view_.profile),
        caption_(Join(fg::Caption(view_), " · ")),
        index_(IndexOf(view_)) {}

  /// Works out the first pages side by side.
  void Prepare() {
    ParallelFor(2, 0, [&](std::size_t task) { task == 0 ? void(Calls()) : void(Flame()); });
  }

  std::string Title() const override { return ProgramOf(profile_); }
  std::string Caption() const override { return caption_; }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes;
    for (const Diagnostic& diagnostic : DiagnosticsOf(view_)) notes.push_back(diagnostic.message);
    return notes;
  }

  Sheet Functions(Order order, const std::string& search,
                  const std::optional<FunctionName>& selected) override {
    std::vector<FunctionId> functions = Ranked(order);
    index_->KeepMatches(search, functions);
    const int start = index_->PlaceOf(selected, functions);
    const int size = static_cast<int>(functions.size());
    const auto row = [this, order, functions = std::move(functions)](int i) {
      const CallGraph::Node node = Costs().CostOf(functions[i]);
      const std::string_view mark = node.estimated ? "≈" : "";
      const std::int64_t cost = order == Order::kTotal ? node.inclusive : node.self;
      return Sheet::Row{
          {Share(node.self), Value(node.self), Share(node.inclusive, mark), Value(node.inclusive),
           Count(node.calls), index_->Module(node.function), index_->Label(node.function)},
          HeatOf(Percent(cost, view_.whole) / 100),
          FunctionName::Of(profile_, node.function)};
    };
    const auto heading = [&](const char* text, Order sorted) {
      return fmt::format("{}{}", order == sorted ? "▼" : "", text);
    };
    return {.columns = {{heading("Self", Order::kSelf)},
                        {"", Sheet::Content::kNumber, 70},
                        {heading("Total", Order::kTotal)},
                        {"", Sheet::Content::kNumber, 100},
                        {"Calls", Sheet::Content::kNumber, 90},
                        {"Module", Sheet::Content::kWords, 80},
                        {heading("Function", Order::kName), Sheet::Content::kFunction}},
            .size = size,
            .row = row,
            .start = start,
            .note = Plural(size, "function")};
  }

  Sheet CallersAndCallees(const FunctionName& function) override {
    const std::optional<FunctionId> id = function.In(profile_);
    if (!id) throw Error("that function has no samples here");
    const CallGraph::Node node = Calls().CostOf(*id);
    std::vector<Answer::Neighbour> callers = Calls().Callers(*id);
    std::vector<Answer::Neighbour> callees = Calls().Callees(*id);
    const int size = static_cast<int>(callers.size() + callees.size()) + 4;
    const auto row = [this, node, function, callers = std::move(callers),
                      callees = std::move(callees)](int i) -> Sheet::Row {
      if (i == 0) {
        return CallRow({node.function, node.inclusive, node.calls}, Tone::kStrong,
                       node.estimated ? "≈" : "");
      }
      if (i == 1)
        return {{Share(node.self), Value(node.self), "", "", "(self)"}, Tone::kPlain, function};
      const auto callees_heading = std::ssize(callers) + 3;
      const bool is_callee = i >= callees_heading;
      const std::vector<Answer::Neighbour>& others = is_callee ? callees : callers;
      const auto place = i - (is_callee ? callees_heading : 2);
      if (place == 0) {
        return Sheet::Text(Plural(std::ssize(others), is_callee ? "callee" : "caller"),
                           Tone::kFaint);
      }
      // Hot from a half of the function's total on.
      const Answer::Neighbour& other = others[place - 1];
      return CallRow(other, HeatOf(Percent(other.cost.value_or(0), node.inclusive) / 500), "");
    };
    return {.columns = {{"Cost"},
                        {"", Sheet::Content::kNumber, 60},
                        {"Calls"},
                        {"Module", Sheet::Content::kWords, 80},
                        {"Function", Sheet::Content::kFunction}},
            .size = size,
            .row = row};
  }

  Sheet Threads() override {
    const View& all = whole_->outline;
    const Profile& profile = *all.profile;
    if (!profile.has_stacks() || profile.threads.size() == 1) {
      throw Error("this profile does not tell threads apart");
    }
    struct Group {
      std::int64_t cost = 0;
      std::map<std::string, std::int64_t> threads;
    };
    std::map<std::string, Group> groups;
    const Table<ThreadId, std::string> names = ThreadNames(profile);
    Choice choice = choice_;
    choice.thread.clear();
    const Table<ThreadId, std::int64_t> costs = Query(Narrow(all, choice)).ThreadCosts();
    std::int64_t total = 0;
    for (const ThreadId id : costs.ids()) {
      if (costs[id] == 0) continue;
      Group& group = groups[RootName(all, profile.threads[id].name)];
      group.threads[names[id]] += costs[id];
      group.cost += costs[id];
      total += costs[id];
    }

    std::vector<Sheet::Row> rows;
    int start = 0;
    const auto add = [&](const std::string& thread, std::int64_t cost, const std::string& text) {
      if (thread == choice_.thread) start = static_cast<int>(rows.size());
      choice.thread = thread;
      rows.push_back({.cells = {Share(cost), Value(cost), text}, .choice = choice});
    };
    add("", total, "All threads");
    std::vector<std::pair<std::string, Group>> ranked(groups.begin(), groups.end());
    std::ranges::stable_sort(ranked, {}, [](const auto& group) { return -group.second.cost; });
    for (const auto& [name, group] : ranked) {
      const bool has_several = group.threads.size() > 1;
      if (has_several) add(AllThreadsCalled(name), group.cost, AllThreadsCalled(name));
      std::vector<std::pair<std::string, std::int64_t>> threads(group.threads.begin(),
                                                                group.threads.end());
      std::ranges::stable_sort(threads, {}, [](const auto& thread) { return -thread.second; });
      for (const auto& [thread, cost] : threads)
        add(thread, cost, has_several ? "  " + thread : thread);
    }
    return Sheet::Of({{"Cost"}, {""}, {"Thread", Sheet::Content::kWords}}, std::move(rows), start);
  }

  Sheet Metrics() override {
    const Profile& profile = *whole_->outline.profile;
    std::vector<Sheet::Row> rows;
    Choice choice = choice_;
    for (const MetricId id : profile.metrics.ids()) {
      const Metric& metric = profile.metrics[id];
      choice.metric = id == whole_->outline.metric ? "" : metric.name;
      rows.push_back({.cells = {FormatValueWithUnit(TotalOf(profile, id), metric), metric.name},
                      .choice = choice});
    }
    return Sheet::Of({{"Total"}, {"Metric", Sheet::Content::kWords}}, std::move(rows),
                     profile.metrics.has(view_.metric) ? static_cast<int>(Index(view_.metric)) : 0);
  }

  const CellFlame& Flame() override {
    if (flame_) return *flame_;
    const View stacks = StacksOf(view_);
    const std::optional<StateStacks> by_state = StateStacksOf(view_);
    const View& drawn = by_state ? by_state->view : stacks;
    const Profile& profile = *drawn.profile;
    FlameTree tree;
    tree.metric = profile.metrics[stacks.metric];
    tree.whole = stacks.whole;
    tree.caption = {FlameCaption(stacks, {})};
    tree.program = Title();
    FrameNames names(drawn, true, tree.names);
    std::vector<const Sample*> samples;
    for (const Sample& sample : profile.stacks().samples) {
      if (sample.metric == stacks.metric && sample.value > 0) samples.push_back(&sample);
    }
    const std::vector<std::uint32_t> ends = AddStacks(profile, samples, names, tree);
    for (std::size_t i = 0; i < ends.size(); ++i) tree.nodes[ends[i]].self += samples[i]->value;
    tree.SumTotals();
    std::vector<std::optional<FunctionId>> of_node;
    of_node.reserve(tree.nodes.size());
    for (const FlameTree::Node& node : tree.nodes) {
      // The reason for a wait is no function on the other pages.
      const std::optional<FunctionId> id = names.FunctionOf(node.name);
      of_node.push_back(id && stacks.profile->functions.has(*id) ? id : std::nullopt);
    }
    if (by_state) GiveStates(*by_state, tree);
    std::vector<std::optional<FunctionId>> functions(tree.names.size());
    for (std::size_t i = 0; i < of_node.size(); ++i) functions[tree.nodes[i].name] = of_node[i];
    return flame_.emplace(std::move(tree), std::move(functions), IndexOf(stacks));
  }

  const View& Detailed() override {
    if (!detailed_) detailed_ = Narrow(whole_->detailed, choice_);
    return *detailed_;
  }

  void Write(std::string_view type, const EmitOptions& options, Output& out) override {
    Render(Detailed(), FindEmitter(type), options, out);
  }

 private:
  /// A filter may add a function, such as "[other code]".
  std::shared_ptr<const FunctionIndex> IndexOf(const View& view) const {
    if (view.profile->functions.size() == whole_->index->size()) return whole_->index;
    return std::make_shared<const FunctionIndex>(*whole_->index, view);
  }

  const Answer& Calls() {
    if (!calls_) calls_.emplace(GraphOf(view_));
    return *calls_;
  }

  /// Without the calls, unless those are at hand: finding them takes most of the time.
  const Answer& Costs() {
    const bool is_pruned = view_.thresholds.node > 0 || view_.node_count.value_or(0) > 0;
    if (calls_ || is_pruned || !profile_.has_stacks()) return Calls();
    if (!costs_) costs_.emplace(WholeGraphOf(view_, HUGE_VAL));
    return *costs_;
  }

  const std::vector<FunctionId>& Ranked(Order order) {
    const auto [entry, added] = ranked_.try_emplace(order);
    std::vector<FunctionId>& functions = entry->second;
    if (!added) return functions;
    std::vector<std::tuple<std::int64_t, std::int64_t, FunctionId>> keys;
    for (const CallGraph::Node& node : Costs().graph().nodes) {
      const std::int64_t self = -std::abs(node.self);
      const std::int64_t total = -std::abs(node.inclusive);
      keys.emplace_back(order == Order::kSelf ? self : total, order == Order::kSelf ? total : self,
                        node.function);
    }
    std::ranges::sort(keys);
    for (const auto& key : keys) functions.push_back(std::get<FunctionId>(key));
    if (order == Order::kName) index_->SortByName(functions);
    return functions;
  }

  Sheet::Row CallRow(const Answer::Neighbour& other, Tone tone, std::string_view mark) const {
    return {{other.cost ? Share(*other.cost, mark) : "", other.cost ? Value(*other.cost) : "",
             Count(other.calls), index_->Module(other.function), index_->Label(other.function)},
            tone,
            FunctionName::Of(profile_, other.function)};
  }

  std::string Share(std::int64_t cost, std::string_view mark = "") const {
    return fmt::format("{}{}", mark, FormatPercent(cost, view_.whole));
  }
  std::string Value(std::int64_t cost) const {
    return FormatValue(cost, profile_.metrics[view_.metric]);
  }
  static std::string Count(std::optional<std::int64_t> calls) {
    return calls ? FormatCount(*calls) : "";
  }

  const std::shared_ptr<const WholeProfile> whole_;
  const Choice choice_;
  const View view_;
  const Profile& profile_;
  const std::string caption_;
  const std::shared_ptr<const FunctionIndex> index_;
  std::optional<Answer> costs_;
  std::optional<Answer> calls_;
  std::map<Order, std::vector<FunctionId>> ranked_;
  std::optional<CellFlame> flame_;
  std::optional<View> detailed_;
};

}  // namespace

Source SourceOfProfile(View view) {
  View outline = Outline(view);
  auto index = std::make_shared<const FunctionIndex>(outline);
  const auto whole = std::make_shared<const WholeProfile>(
      WholeProfile{std::move(view), std::move(outline), std::move(index)});
  const auto all = std::make_shared<ProfileSubject>(whole, Choice());
  all->Prepare();
  return [whole, all](const Choice& choice) {
    return choice == Choice() ? all : std::make_shared<ProfileSubject>(whole, choice);
  };
}

}  // namespace fg::viewer
