# Loading two dozen shared libraries takes longer than drawing a small profile. So the commands take
# in those of their libraries that come as archives too, which Graphviz does not.

add_library(fg_static_fmt OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/static_fmt.cc)

add_library(fg_lazy_gvc OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/lazy_gvc.cc)
list(GET FG_GVC_LINK_LIBRARIES 0 gvc)
file(REAL_PATH ${gvc} gvc)
string(REGEX MATCH "libgvc\\.so(\\.[0-9]+)?" gvc ${gvc})
target_compile_definitions(fg_lazy_gvc PRIVATE FGKIT_GVC_SONAME="${gvc}")
target_include_directories(fg_lazy_gvc SYSTEM PRIVATE ${FG_GVC_INCLUDE_DIRS})

# Sets `result` to link items: the project's folders that follow it, and the archives of all that they use but
# Graphviz and the C library. It is empty if one is missing.
function(fg_static_libraries result)
  set(${result} "" PARENT_SCOPE)
  pkg_check_modules(FG_ARCHIVES QUIET absl_flat_hash_map absl_flat_hash_set libdw libxxhash libzstd
                    pugixml re2 zlib)
  # static_fmt.cc lists what this version of fmt compiles.
  if(NOT FG_ARCHIVES_FOUND OR NOT fmt_VERSION MATCHES "^9\\.")
    return()
  endif()
  # Of all that libarchive can use, its readers of zip, tar, xz and bzip2 need only these.
  set(libarchive archive bz2 lzma nettle)
  set(names ${FG_ARCHIVES_STATIC_LIBRARIES} ${libarchive} deflate iberty otf2)
  list(REMOVE_DUPLICATES names)
  list(REMOVE_ITEM names atomic dl m pthread rt)
  set(archives)
  foreach(folder ${ARGN})
    list(APPEND archives $<TARGET_FILE:fg_${folder}>)
  endforeach()
  foreach(name ${names})
    find_library(FG_ARCHIVE_${name} lib${name}.a)
    if(NOT FG_ARCHIVE_${name})
      return()
    endif()
    list(APPEND archives ${FG_ARCHIVE_${name}})
  endforeach()
  set(${result} $<TARGET_OBJECTS:fg_static_fmt> -Wl,--start-group ${archives} -Wl,--end-group
      PARENT_SCOPE)
endfunction()
