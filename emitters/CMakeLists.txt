fg_library(emitters API diff.h emitter.h render.h)
fg_embed_assets(fg_emitters)
target_link_libraries(
  fg_emitters
  PUBLIC fg_analysis fg_symbols
  PRIVATE absl::flat_hash_map absl::flat_hash_set pugixml::pugixml PkgConfig::FG_GVC
          re2::re2 PkgConfig::FG_XXHASH PkgConfig::FG_ZSTD ZLIB::ZLIB)
fg_excuse_rapidjson(fg_emitters)
