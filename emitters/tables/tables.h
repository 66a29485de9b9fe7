#pragma once

#include <array>

#include "fgkit/emitter.h"

namespace fg {

inline constexpr std::array kTableFiles = {"samples.jsonl", "stacks.jsonl", "frames.jsonl",
                                           "labels.jsonl"};

/// Writes kTableFiles, one JSON object a line, through `options.add_file`. Unlike CSV, that needs
/// no options to read, and a version "1.10" stays text. Throws UsageError if there is no folder.
void EmitTables(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kTablesEmitter{.name = "tables",
                                        .summary = "a folder of tables, for DuckDB or Spark",
                                        .emit = EmitTables,
                                        .writes_folder = true};

}  // namespace fg
