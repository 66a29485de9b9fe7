#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "base/output.h"
#include "fgkit/diff.h"
#include "fgkit/emitter.h"
#include "fgkit/filter.h"
#include "fgkit/read.h"
#include "fgkit/render.h"

namespace fg {

/// One of the filters, or none, for functions with a common letter in their names.
inline Transforms SomeTransforms(std::size_t choice) {
  constexpr std::size_t kChoices = 12;
  Transforms transforms{.allow_no_match = true};
  switch (choice % kChoices) {
    case 0:
      transforms.focus = {"e"};
      break;
    case 1:
      transforms.ignore = {"o"};
      break;
    case 2:
      transforms.hide = {"a"};
      break;
    case 3:
      transforms.roots = {"*e*"};
      break;
    case 4:
      transforms.leaves = {"*r*"};
      break;
    case 5:
      transforms.prune_from = {"a"};
      break;
    case 6:
      transforms.my_code = true;
      break;
    case 7:
      transforms.recursion = RecursionFolding::kAll;
      break;
    default:
      break;
  }
  if (choice / kChoices % 2 == 1) transforms.depth = 2;
  return transforms;
}

/// An emitter, given either one profile or a diff.
struct Target {
  const Emitter* emitter;
  bool diff;

  std::string name() const { return std::string(emitter->name) + (diff ? " of a diff" : ""); }
};

inline const std::vector<Target>& AllTargets() {
  static const std::vector<Target> kTargets = [] {
    std::vector<Target> targets;
    for (const Emitter& emitter : BuiltInEmitters()) {
      targets.push_back({&emitter, false});
      if (emitter.diff.emit != nullptr) targets.push_back({&emitter, true});
    }
    return targets;
  }();
  return kTargets;
}

/// What is done with an input.
struct Plan {
  bool detailed = false;
  std::optional<Target> target;
  Transforms transforms;
};

/// Any change to the bytes draws a new plan. Emitting takes far longer than parsing, so most plans
/// have no target.
inline Plan PlanFor(std::string_view bytes) {
  std::size_t hash = std::hash<std::string_view>()(bytes);
  const auto draw = [&](std::size_t choices) {
    return std::exchange(hash, hash / choices) % choices;
  };
  constexpr std::size_t kInputsPerTarget = 8;
  Plan plan{.detailed = draw(2) == 0, .transforms = SomeTransforms(draw(1 << 16))};
  if (draw(kInputsPerTarget) == 0) plan.target = AllTargets()[draw(AllTargets().size())];
  return plan;
}

/// Gives `bytes` to the parser called `format`, whatever its sniffer says.
inline Profile ReadAs(std::string_view format, std::string_view bytes, Detail detail) {
  Parser forced = FindParser(format);
  forced.sniff(bytes.substr(0, kSniffBytes));
  forced.sniff = [](std::string_view) { return Confidence::kCertain; };
  Input input = Input::FromBytes(std::string(bytes));
  return ReadProfile(input, {.parse = {.detail = detail, .jobs = 1}, .parsers = {&forced, 1}});
}

/// Another run to compare with: the first half of the input if that can be read, else all of it.
inline Profile ReadEarlierRun(std::string_view format, std::string_view bytes, Detail detail) {
  try {
    return ReadAs(format, bytes.substr(0, bytes.size() / 2), detail);
  } catch (const Error&) {
    return ReadAs(format, bytes, detail);
  }
}

/// Returns the output, or a folder's files in a row. It is empty after a refusal or without a
/// target. Refusing with an Error is fine; any other end is a bug.
inline std::string Exercise(std::string_view format, std::string_view bytes, const Plan& plan) {
  try {
    Detail detail{plan.detailed, plan.detailed, plan.detailed};
    if (!plan.target) {
      ReadAs(format, bytes, detail);
      return "";
    }
    RenderOptions options{.type = std::string(plan.target->emitter->name),
                          .transforms = plan.transforms};
    Output files;
    options.emit.add_file = [&](const std::string&, const auto& write) { write(files); };
    detail |= DetailFor(options);
    Profile profile = ReadAs(format, bytes, detail);
    if (!plan.target->diff) {
      const std::string output = Render(std::move(profile), options);
      return output + files.Take();
    }
    std::vector<Profile> before;
    std::vector<Profile> after;
    before.push_back(ReadEarlierRun(format, bytes, detail));
    after.push_back(std::move(profile));
    return Render(CompareProfiles(std::move(before), std::move(after),
                                  {.transforms = plan.transforms, .jobs = 1}),
                  options);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace fg
