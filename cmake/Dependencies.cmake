# Finds the libraries that fgkit links. The installed package configuration includes this file too.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(pugixml REQUIRED)
find_package(absl REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(FG_ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(FG_XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(FG_ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(FG_CGRAPH REQUIRED IMPORTED_TARGET libcgraph)
pkg_check_modules(FG_GVC REQUIRED IMPORTED_TARGET libgvc)

# Old RE2 has no CMake package. New RE2 needs so much of Abseil that pkg-config takes minutes.
find_package(re2 CONFIG QUIET)
if(NOT TARGET re2::re2)
  pkg_check_modules(FG_RE2 REQUIRED IMPORTED_TARGET re2)
  add_library(re2::re2 INTERFACE IMPORTED)
  target_link_libraries(re2::re2 INTERFACE PkgConfig::FG_RE2)
endif()

# Makes the target fgkit::<name> for a library that pkg-config may not know.
function(fg_find_library name header)
  string(TOUPPER FG_${name} prefix)
  find_library(${prefix}_LIBRARY ${name} REQUIRED)
  find_path(${prefix}_INCLUDE ${header} REQUIRED)
  if(NOT TARGET fgkit::${name})
    add_library(fgkit::${name} UNKNOWN IMPORTED)
    set_target_properties(fgkit::${name} PROPERTIES IMPORTED_LOCATION ${${prefix}_LIBRARY}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${${prefix}_INCLUDE})
  endif()
endfunction()

fg_find_library(archive archive.h)
fg_find_library(deflate libdeflate.h)
fg_find_library(iberty libiberty/demangle.h)
fg_find_library(otf2 otf2/otf2.h)
