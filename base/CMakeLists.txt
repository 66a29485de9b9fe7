fg_library(base)
target_link_libraries(
  fg_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ZLIB::ZLIB fgkit::deflate PkgConfig::FG_ZSTD re2::re2)
target_compile_definitions(fg_base PRIVATE ZLIB_CONST)
