fg_library(parsers API parser.h read.h)
target_link_libraries(
  fg_parsers
  PUBLIC fg_base fg_model fg_symbols
  PRIVATE absl::flat_hash_map absl::flat_hash_set pugixml::pugixml PkgConfig::FG_CGRAPH
          fgkit::otf2 re2::re2 PkgConfig::FG_XXHASH PkgConfig::FG_ZSTD ZLIB::ZLIB)
fg_excuse_rapidjson(fg_parsers)
