#pragma once

#include <string>
#include <string_view>

#include "base/errors.h"
#include "emitters/emit_options.h"
#include "fgkit/emitter.h"
#include "fgkit/filter.h"
#include "fgkit/read.h"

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

/// Gives `bytes` to the parser called `format`, whatever its sniffer says, and at times what it
/// reads to a filter and an emitter. Refusing with an Error is fine; any other end is a bug.
/// Returns whether a profile was read.
inline bool Exercise(std::string_view format, std::string_view bytes) {
  Parser forced = FindParser(format);
  forced.sniff(bytes.substr(0, kSniffBytes));
  forced.sniff = [](std::string_view) { return Confidence::kCertain; };
  const bool detailed = bytes.size() % 2 == 0;
  bool read = false;
  try {
    Input input = Input::FromBytes(std::string(bytes));
    Profile profile = ReadProfile(
        input,
        {.parse = {.detail = {detailed, detailed, detailed}, .jobs = 1}, .parsers = {&forced, 1}});
    read = true;
    constexpr std::string_view kTypes[] = {"json",   "folded", "flame",     "dot",   "top",
                                           "chrome", "pprof",  "callgrind", "native"};
    // Emitting takes far longer than parsing, so most inputs stop here.
    constexpr std::size_t kSizesInTurn = 61;
    const std::size_t choice = bytes.size() % kSizesInTurn;
    if (choice >= std::size(kTypes)) return read;
    const Emitter& emitter = FindEmitter(kTypes[choice]);
    View view = MakeView(std::move(profile), SomeTransforms(bytes.size()));
    view.thresholds = emitter.thresholds;
    Output discarded([](std::string_view) {});
    emitter.emit(view, {}, discarded);
  } catch (const Error&) {
    return read;
  }
  return read;
}

}  // namespace fg
