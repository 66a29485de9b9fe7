// Compares profiles and draws what changed, as fg-diff does it.
//
//   const fg::Diff diff = fg::CompareFiles({"old.fgs"}, {"new.fgs"}, {.fail_over = 5});
//   fg::RenderFile(diff, "diff.svg");
//   if (const auto worst = diff.WorstRegression()) std::puts(worst->message.c_str());
#pragma once

#include <string>
#include <vector>

#include "fgkit/changes.h"
#include "fgkit/render.h"

namespace fg {

struct ReadOptions;

/// One run for each file; "-" is standard input. Throws Error.
Diff CompareFiles(const std::vector<std::string>& before, const std::vector<std::string>& after,
                  const DiffOptions& options = {});

/// Runs for CompareSources, each side of which can so have its own way of reading.
std::vector<RunSource> RunsInFiles(const std::vector<std::string>& paths, const ReadOptions& read,
                                   const DiffOptions& options);

/// Returns the diff's output. Of `options.transforms` only the pruning counts: the others were
/// applied in comparing.
std::string Render(const Diff& diff, const RenderOptions& options);

/// The same, into a file that is written whole or not at all.
void RenderFile(const Diff& diff, const std::string& path, RenderOptions options = {});

/// For several outputs of one diff. `emitter` must be one of those that the next two give.
void Render(const Diff& diff, const Emitter& emitter, const RenderOptions& options, Output& out);

/// Throws UsageError, with a suggestion, unless the type can show a diff.
const Emitter& FindDiffEmitter(std::string_view name, EmitterTable table = BuiltInEmitters());

/// The emitter that a file's name asks for, or null. Throws UsageError for the name of a type that
/// can hold only one profile.
const Emitter* DiffEmitterForFile(std::string_view path, EmitterTable table = BuiltInEmitters());

}  // namespace fg
