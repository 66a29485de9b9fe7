#pragma once

#include <cstdint>

#include "analysis/view.h"
#include "emitters/flame/flame_data.h"
#include "emitters/html/function_list.h"
#include "emitters/listing/listing_options.h"

namespace fg {

struct WrittenSources {
  std::size_t listings = 0;
  /// For each of the view's stacks, its node in the tree of lines. Empty if it has no stacks.
  Table<StackId, std::uint32_t> places;
};

/// Writes `sources` of an open choice: the lines of the costliest functions and, for a view with
/// stacks, the tree of the lines on those stacks, by which the script sums any part of the profile.
WrittenSources WriteSources(const View& view, const ListingOptions& options,
                            FunctionList& functions, DataWriter& json);

}  // namespace fg
