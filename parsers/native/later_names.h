// A recording of a stripped program keeps build ids and addresses, so the machine that has the
// symbols can name it.
#pragma once

#include <map>

#include "fgkit/parser.h"
#include "model/profile.h"

namespace fg {

/// Tells a reader which addresses NameLater will want, though the options ask for none.
class AddressesToName {
 public:
  explicit AddressesToName(const ParseOptions& options) : options_(options) {}
  bool Includes(const Profile& tables, const Frame& frame);

 private:
  const ParseOptions& options_;
  std::map<ModuleId, bool> has_symbols_;
};

/// Gives names, lines and inlined calls to the frames that lack them, from --binary, --debug-dir,
/// the system's debug files and debuginfod's cache. Then drops the addresses, unless the options
/// ask for them.
void NameLater(Profile& profile, const ParseOptions& options, bool binary_has_other_use);

}  // namespace fg
