#pragma once

#include "model/builder.h"
#include "model/profile.h"

namespace fg {

/// What a profile's rows became in a builder.
struct TableMap {
  Table<ModuleId, ModuleId> modules;
  Table<FileId, FileId> files;
  Table<FunctionId, FunctionId> functions;
  Table<FrameId, FrameId> frames;
  Table<ThreadId, ThreadId> threads;
  Table<MetricId, MetricId> metrics;
};

/// Adds the shared tables, info, diagnostics and activity of `profile`, but not its body. In a new
/// builder every row keeps its id, unless the table holds equal rows.
TableMap AddTables(const Profile& profile, ProfileBuilder& out);

/// Adds all of `profile` to `sum`. Throws Error if one has stacks and the other has not.
TableMap AddProfile(const Profile& profile, ProfileBuilder& sum);

/// Joins the rows that an edit has made equal, by adding them all anew.
void Rebuild(Profile& profile);

}  // namespace fg
