fg_library(analysis API changes.h filter.h query.h)
target_link_libraries(
  fg_analysis
  PUBLIC fg_base fg_model
  PRIVATE absl::flat_hash_map absl::flat_hash_set re2::re2 PkgConfig::FG_XXHASH)
