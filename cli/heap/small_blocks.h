#pragma once

#include <cstddef>

namespace fg {

inline constexpr std::size_t kSmallBlocksBytes = std::size_t{15} << 20;

/// Lets `new` take small blocks from the kSmallBlocksBytes at `region`, from its end down. Call it
/// before any thread starts.
///
/// Names make many such blocks, on all threads, and glibc takes one lock for nearly each. Here a
/// thread reuses what it has itself deleted, with no lock. Nothing goes back, so the region bounds
/// the waste; when it is used up, blocks come from malloc again. mimalloc takes up to half as much
/// memory again, and tcmalloc longer to start than a small job takes.
void ServeSmallBlocksFrom(std::byte* region);

}  // namespace fg
