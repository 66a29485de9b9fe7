#pragma once

namespace fg {

/// Sets glibc's allocator up for a short run that builds large tables: one heap, in huge pages
/// where the system allows, and no memory handed back. Page faults otherwise take a quarter of the
/// time. For main() to call first; a library must leave this to its program.
void TuneHeap();

}  // namespace fg
