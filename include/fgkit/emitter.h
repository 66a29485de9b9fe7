#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analysis/view.h"
#include "base/output.h"
#include "model/profile.h"

namespace fg {

struct DiffView;
struct EmitOptions;

/// How an output type shows a comparison.
struct DiffOutput {
  /// Null if the type can hold only one profile. <fgkit/changes.h> describes the view.
  void (*emit)(const DiffView& view, const EmitOptions& options, Output& out) = nullptr;
  std::string_view summary{};
  std::string_view extensions{};  ///< That choose this type for a diff, besides its usual ones.
  bool draws_stacks = false;
};

/// One row in the table of output types.
struct Emitter {
  std::string_view name;        ///< For -t.
  std::string_view extensions;  ///< That choose this type, with spaces between them: ".dot .gv".
  std::string_view summary;     ///< A few words for --help.
  Thresholds thresholds;        ///< For pruning, where the user gives none.

  /// Writes the view. Equal arguments give equal bytes.
  void (*emit)(const View& view, const EmitOptions& options, Output& out);

  /// What the parser must keep for this output; null if nothing.
  Detail (*detail)(const EmitOptions& options) = nullptr;

  DiffOutput diff{};

  bool writes_folder = false;  ///< It writes through EmitOptions::add_file, and nothing to `out`.
  /// It shows no more of a thread than its name, unless it asks for the timeline.
  bool ignores_thread_ids = false;
};

using EmitterTable = std::span<const Emitter>;

/// The types that fgkit writes. A program adds its own by searching a longer copy.
EmitterTable BuiltInEmitters();

/// Throws UsageError, with a suggestion.
const Emitter& FindEmitter(std::string_view name, EmitterTable table = BuiltInEmitters());

/// The emitter that a file's name asks for, or null.
const Emitter* EmitterForFile(std::string_view path, EmitterTable table = BuiltInEmitters());

/// The last extension of a path, as EmitOptions wants it.
std::string ExtensionOf(std::string_view path);

}  // namespace fg
