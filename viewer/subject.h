#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/view.h"
#include "base/output.h"
#include "emitters/emit_options.h"
#include "fgkit/changes.h"
#include "viewer/cell_flame.h"
#include "viewer/choice.h"
#include "viewer/sheet.h"

namespace fg::viewer {

enum class Order : std::uint8_t { kSelf, kTotal, kName };

/// The chosen part of a profile, or of a comparison, as the pages show it. It works each thing out
/// when that is first asked for. Any method may throw Error, with a message for the status line.
class Subject {
 public:
  virtual ~Subject() = default;

  virtual std::string Title() const = 0;
  virtual std::string Caption() const = 0;
  /// All that the user should hear about the input.
  virtual std::vector<std::string> Notes() const = 0;

  /// The sheets refer to this subject. This one starts at `selected`, if it lists that.
  virtual Sheet Functions(Order order, const std::string& search,
                          const std::optional<FunctionName>& selected) = 0;
  virtual Sheet CallersAndCallees(const FunctionName& function) = 0;
  virtual Sheet Threads() = 0;
  virtual Sheet Metrics() = 0;
  virtual const CellFlame& Flame() = 0;

  /// With lines, addresses and times, for listings and findings. Of a comparison, the side after.
  virtual const View& Detailed() = 0;

  /// Writes the output that -t calls `type`.
  virtual void Write(std::string_view type, const EmitOptions& options, Output& out) = 0;
};

/// Gives the subject for each choice.
using Source = std::function<std::shared_ptr<Subject>(const Choice&)>;

/// What a profile should be read with, for every page to work.
inline constexpr Detail kViewerDetail{.timeline = true, .lines = true, .addresses = true};

Source SourceOfProfile(View view);

/// `compare` and `view_after` are given `transforms` with each choice added.
Source SourceOfDiff(Transforms transforms, std::function<Diff(const Transforms&)> compare,
                    std::function<View(const Transforms&)> view_after);

}  // namespace fg::viewer
