fg_library(base)
target_link_libraries(
  fg_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ZLIB::ZLIB fgkit::archive fgkit::deflate PkgConfig::FG_XXHASH PkgConfig::FG_ZSTD re2::re2)
target_compile_definitions(fg_base PRIVATE ZLIB_CONST)

# Where GNU libiconv is installed, its header takes the place of the C library's.
find_library(FG_ICONV_LIBRARY iconv)
if(FG_ICONV_LIBRARY)
  target_link_libraries(fg_base PRIVATE ${FG_ICONV_LIBRARY})
endif()
