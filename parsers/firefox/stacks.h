#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/builder.h"
#include "parsers/firefox/document.h"
#include "parsers/firefox/frames.h"

namespace fg::firefox {

/// Adds the rows of one stack table to the profile, as samples ask for them.
class StackRows {
 public:
  struct Stack {
    StackId id = kRootStack;  ///< The root for a row that is damaged, or not there.
    std::uint32_t depth = 0;
    std::int32_t category = -1;  ///< Of the innermost frame that has one.
  };

  /// With `return_addresses`, a caller's address is that of the instruction after its call.
  StackRows(const CellTable& table, std::vector<Site> sites,
            std::span<const std::string> categories, bool return_addresses, SiteNamer& namer,
            ProfileBuilder& out);

  /// A stack that a signal interrupted. Both throw Error past kMaxStackDepth.
  Stack Sampled(std::int64_t row);
  /// A stack whose innermost frame is making a call.
  Stack Calling(std::int64_t row);

 private:
  struct Known {
    bool known = false;
    Stack stack;
  };

  /// kNull for a root, and kBad unless the parent comes earlier, so that there is no loop.
  std::int64_t ParentOf(std::int64_t row) const;
  Stack Extend(std::int64_t row, bool is_return_address);

  Numbers frames_;
  Numbers prefixes_;
  Numbers prefix_offsets_;
  std::vector<Site> sites_;
  std::span<const std::string> categories_;
  bool return_addresses_;
  SiteNamer& namer_;
  ProfileBuilder& out_;
  std::vector<Known> calling_;
  std::vector<Known> sampled_;
  std::vector<std::vector<FrameId>> named_;  ///< Two for each site: as it is, and as a caller.
};

}  // namespace fg::firefox
