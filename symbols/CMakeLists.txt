fg_library(symbols)
target_link_libraries(
  fg_symbols
  PUBLIC fg_base fg_model
  PRIVATE absl::flat_hash_map absl::flat_hash_set PkgConfig::FG_ELFUTILS)
