#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/diff/graph_diff.h"
#include "analysis/diff/ranking.h"
#include "base/errors.h"
#include "base/text.h"
#include "emitters/diff/diff_flame.h"
#include "emitters/diff/headline.h"
#include "emitters/diff/words.h"
#include "emitters/title.h"
#include "fgkit/diff.h"
#include "model/units.h"
#include "viewer/function_index.h"
#include "viewer/search.h"
#include "viewer/subject.h"

namespace fg::viewer {
namespace {

/// What a comparison can choose among: the names that its last run has.
struct DiffChoices {
  std::vector<std::string> metrics;
  std::set<std::string> threads;
};

class DiffSubject final : public Subject {
 public:
  DiffSubject(Diff diff, Choice choice, std::shared_ptr<const DiffChoices> choices,
              std::function<View()> view_after)
      : view_{.diff = std::move(diff)},
        comparison_(view_.diff.comparison()),
        tables_(comparison_.catalog.tables()),
        choice_(std::move(choice)),
        choices_(std::move(choices)),
        view_after_(std::move(view_after)),
        index_(std::make_shared<const FunctionIndex>(comparison_.catalog.view)),
        caption_(DiffHeadline(view_) + " · " + Join(DiffCaption(view_), " · ")),
        kept_(tables_.functions.size(), true) {}

  void Prepare() {
    Flame();
    Calls();
  }

  std::string Title() const override {
    const std::string program = ProgramOf(comparison_.runs.back().profile());
    return program + (program.empty() ? "" : ", ") + "before → after";
  }
  std::string Caption() const override { return caption_; }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes;
    for (const Diagnostic& diagnostic : comparison_.diagnostics)
      notes.push_back(diagnostic.message);
    return notes;
  }

  Sheet Functions(Order order, const std::string& search,
                  const std::optional<FunctionName>& selected) override {
    std::vector<FunctionId> functions;
    int changed = 0;
    const Ranking ranking = order == Order::kTotal ? Ranking::kInclusive : Ranking::kOwnFirst;
    for (const FunctionDiff* function : RankChanges(comparison_, ranking, kept_)) {
      functions.push_back(function->function);
      changed += function->verdict != Verdict::kSame ? 1 : 0;
    }
    const std::string note =
        fmt::format("{} of {} changed", changed, Plural(std::ssize(functions), "function"));
    if (order == Order::kName) index_->SortByName(functions);
    index_->KeepMatches(search, functions);
    const int start = index_->PlaceOf(selected, functions);
    const int size = static_cast<int>(functions.size());
    const auto row = [this, functions = std::move(functions)](int i) {
      const FunctionDiff& function = comparison_.functions[functions[i]];
      return Sheet::Row{
          {std::string(VerdictWord(function, comparison_)),
           FormatBeforeAfter(function.self, comparison_), FormatDelta(function.self, comparison_),
           FormatBeforeAfter(function.inclusive, comparison_),
           (function.estimated ? "≈" : "") + FormatDelta(function.inclusive, comparison_),
           index_->Label(function.function)},
          ToneOfVerdict(function.verdict),
          FunctionName::Of(tables_, function.function)};
    };
    return {
        .columns = {{"Verdict", Sheet::Content::kWords},
                    {"Self", Sheet::Content::kNumber, 140},
                    {order == Order::kSelf ? "▼Self change" : "Self change"},
                    {"Total", Sheet::Content::kNumber, 110},
                    {order == Order::kTotal ? "▼Total change" : "Total change"},
                    {order == Order::kName ? "▼Function" : "Function", Sheet::Content::kFunction}},
        .size = size,
        .row = row,
        .start = start,
        .note = note};
  }

  Sheet CallersAndCallees(const FunctionName& function) override {
    const std::optional<FunctionId> id = function.In(tables_);
    if (!id) throw Error("that function has no samples here");
    std::vector<Sheet::Row> rows;
    const auto add = [&](FunctionId other, const Change& cost, const std::string& label) {
      rows.push_back({{std::string(comparison_.words.Word(cost.verdict)),
                       FormatBeforeAfter(cost, comparison_), FormatDelta(cost, comparison_), label},
                      ToneOfVerdict(cost.verdict),
                      FunctionName::Of(tables_, other)});
    };
    add(*id, comparison_.functions[*id].inclusive, index_->Label(*id));
    add(*id, comparison_.functions[*id].self, "(self)");
    for (const bool callers : {true, false}) {
      std::vector<const CallDiff*> calls;
      for (const CallDiff& call : Calls()) {
        if ((callers ? call.callee : call.caller) == *id) calls.push_back(&call);
      }
      std::ranges::stable_sort(calls, {},
                               [](const CallDiff* call) { return -std::abs(call->cost.delta()); });
      rows.push_back(
          Sheet::Text(Plural(std::ssize(calls), callers ? "caller" : "callee"), Tone::kFaint));
      for (const CallDiff* call : calls) {
        const FunctionId other = callers ? call->caller : call->callee;
        add(other, call->cost, index_->Label(other));
      }
    }
    return Sheet::Of({{"Verdict", Sheet::Content::kWords},
                      {"Cost", Sheet::Content::kNumber, 80},
                      {"Change"},
                      {"Function", Sheet::Content::kFunction}},
                     std::move(rows));
  }

  /// By name, since ids differ from run to run.
  Sheet Threads() override {
    if (choices_->threads.empty()) throw Error("these profiles do not tell threads apart");
    std::vector<std::string> names{""};
    names.insert(names.end(), choices_->threads.begin(), choices_->threads.end());
    return Chooser("Thread", names, &Choice::thread, choice_.thread);
  }

  Sheet Metrics() override {
    return Chooser("Metric", choices_->metrics, &Choice::metric, comparison_.metric().name);
  }

  const CellFlame& Flame() override {
    if (flame_) return *flame_;
    FlameTree tree = MakeFlameTree(MakeFlameDiff(view_, {}));
    std::vector<std::optional<FunctionId>> functions(1);  // The root has none.
    for (const FunctionId id : tables_.functions.ids()) {
      functions.emplace_back(id);
      if (comparison_.catalog.entries[id].is_command) functions.back().reset();
    }
    return flame_.emplace(std::move(tree), std::move(functions), index_);
  }

  const View& Detailed() override {
    if (!after_) after_ = view_after_();
    return *after_;
  }

  void Write(std::string_view type, const EmitOptions& options, Output& out) override {
    Render(view_.diff, FindDiffEmitter(type), {.emit = options}, out);
  }

 private:
  Tone ToneOfVerdict(Verdict verdict) const {
    if (verdict == Verdict::kSame) return Tone::kPlain;
    return comparison_.words.IsWorse(verdict) ? Tone::kWorse : Tone::kBetter;
  }

  const std::vector<CallDiff>& Calls() {
    if (!calls_) calls_ = GraphDiffer(comparison_).Calls(kept_, 0, 0);
    return *calls_;
  }

  Sheet Chooser(const char* heading, const std::vector<std::string>& names,
                std::string Choice::*field, const std::string& chosen) const {
    std::vector<Sheet::Row> rows;
    Choice choice = choice_;
    for (const std::string& name : names) {
      choice.*field = name;
      rows.push_back({.cells = {name.empty() ? "All threads" : name}, .choice = choice});
    }
    const auto start = (std::ranges::find(names, chosen) - names.begin()) % std::ssize(names);
    return Sheet::Of({{heading, Sheet::Content::kWords}}, std::move(rows), static_cast<int>(start));
  }

  const DiffView view_;
  const Comparison& comparison_;
  const Profile& tables_;
  const Choice choice_;
  const std::shared_ptr<const DiffChoices> choices_;
  const std::function<View()> view_after_;
  const std::shared_ptr<const FunctionIndex> index_;
  const std::string caption_;
  const Table<FunctionId, bool> kept_;
  std::optional<std::vector<CallDiff>> calls_;
  std::optional<CellFlame> flame_;
  std::optional<View> after_;
};

Transforms WithChoice(Transforms transforms, const Choice& choice) {
  if (!choice.metric.empty()) transforms.event = choice.metric;
  if (!choice.thread.empty()) transforms.threads = {Exactly(choice.thread)};
  if (choice.focus) transforms.focus = {Exactly(choice.focus->name)};
  transforms.my_code |= choice.my_code;
  return transforms;
}

}  // namespace

Source SourceOfDiff(Transforms transforms, std::function<Diff(const Transforms&)> compare,
                    std::function<View(const Transforms&)> view_after) {
  const Diff diff = compare(transforms);
  const auto choices = std::make_shared<DiffChoices>();
  const Profile& last = diff.comparison().runs.back().profile();
  for (const Metric& metric : last.metrics) choices->metrics.push_back(metric.name);
  for (const Thread& thread : last.threads) {
    if (!thread.name.empty()) choices->threads.insert(thread.name);
  }
  const auto make = [choices, after = std::move(view_after)](Diff made, const Choice& choice,
                                                             const Transforms& used) {
    return std::make_shared<DiffSubject>(std::move(made), choice, choices,
                                         [after, used] { return after(used); });
  };
  std::shared_ptr<DiffSubject> all = make(diff, {}, transforms);
  all->Prepare();
  return
      [all, make, given = std::move(transforms), again = std::move(compare)](const Choice& choice) {
        if (choice == Choice()) return all;
        const Transforms chosen = WithChoice(given, choice);
        return make(again(chosen), choice, chosen);
      };
}

}  // namespace fg::viewer
