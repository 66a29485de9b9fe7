// Names as their users write them, where a runtime or the C library records another spelling.
#pragma once

#include <optional>
#include <string>

#include "model/profile.h"

namespace fg {

/// `io.netty.Foo.run` for `Lio/netty/Foo;.run()V`, `f (app.js:3)` for `JS:*f /srv/app.js:3:9`, and
/// `read` for `__GI___libc_read`; nothing if the demangled name is already so. `in_full` keeps what
/// tells functions apart, such as arguments and folders, so only one function's tiers are equal.
std::optional<std::string> FamiliarName(const Profile& profile, const Function& function,
                                        bool in_full = false);

}  // namespace fg
