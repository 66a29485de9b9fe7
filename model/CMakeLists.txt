fg_library(model)
target_link_libraries(
  fg_model
  PUBLIC fg_base
  PRIVATE absl::flat_hash_map absl::flat_hash_set fgkit::iberty PkgConfig::FG_XXHASH)
# Without this, libiberty's header declares basename() in conflict with the C library's.
target_compile_definitions(fg_model PRIVATE HAVE_DECL_BASENAME=1)
