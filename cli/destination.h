#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/output.h"
#include "cli/flags.h"
#include "emitters/emit_options.h"

namespace fg {

/// Somewhere that an output goes.
struct Destination {
  std::string path;  ///< "-" for standard output.
  /// The name that tells the type: the path, or the file that `>` sent standard output to.
  std::string type_hint;
  bool is_terminal = false;
};

/// One destination for each -o, or standard output if there is none.
/// Throws UsageError if one is also among `inputs`, or is given twice, and Error if it cannot be
/// written. With `are_folders`, the caller sees to that last check.
std::vector<Destination> FindDestinations(const Arguments& outputs, const Arguments& inputs,
                                          bool are_folders = false);

/// Throws UsageError if writing `destination` would replace one of `inputs`.
void RefuseOverwritingInput(const Destination& destination, const Arguments& inputs);

/// `options` with the extension, terminal and notes of `destination`, which no source may be.
EmitOptions OptionsFor(const Destination& destination, EmitOptions options);

/// Calls `write` for each destination, by its index, and replaces the files only once all are
/// whole. If the reader of a pipe leaves early, SIGPIPE then ends the process quietly.
void WriteDestinations(std::span<const Destination> destinations,
                       const std::function<void(std::size_t index, Output& out)>& write);

}  // namespace fg
