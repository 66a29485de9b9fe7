#pragma once

namespace fg::agent {

/// Makes the objects that are loaded by now call us in place of the allocator's own functions, such
/// as mallocx and mi_free. Only in a process that IsActive().
void RedirectOwnFunctions();

}  // namespace fg::agent
