# How every target of the project is compiled, and how a folder becomes a library.

find_program(FG_CCACHE ccache)

# Header-only libraries, needed to build fgkit but not to use it.
find_path(FG_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_path(FG_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
find_path(FG_CLI11_INCLUDE CLI/CLI.hpp REQUIRED)
include_directories(SYSTEM ${FG_RAPIDJSON_INCLUDE} ${FG_PROTOZERO_INCLUDE} ${FG_CLI11_INCLUDE})

# Applies the warnings and sanitizers to a target.
function(fg_configure target)
  target_compile_options(
    ${target}
    PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
            $<$<CXX_COMPILER_ID:Clang>:-Wno-ambiguous-reversed-operator>
            $<$<BOOL:${FGKIT_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports overlapping copies in std::string's operator+ that cannot happen.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Later ones suspect any function that takes a temporary and returns a reference.
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
  if(FGKIT_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC takes an included source file for a header, where a private type would be a mistake.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
  # Objects do not name the checkout, so packages are the same from any, and ccache serves them all.
  target_compile_options(${target} PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
  if(FG_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
                                           env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${FG_CCACHE})
  endif()
  # Each library is dropped from a program that does not call it, which shortens start-up.
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  if(FGKIT_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${FGKIT_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${FGKIT_SANITIZE})
  endif()
endfunction()

# For a target that includes RapidJSON, under clang's UBSan.
function(fg_excuse_rapidjson target)
  if(FGKIT_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(
      ${target} PRIVATE -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer_ignorelist.txt)
  endif()
endfunction()

# Compiles the target's sources from each directory as one unit. Most of a file's compile time goes
# to headers and templates that its neighbours share.
function(fg_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FGKIT_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the current folder the library fg_<folder>, from every .cc file below it whose path does
# not match EXCLUDE.
#
# Its include directory holds links to the folder itself and to its API, the headers in
# include/fgkit that it implements. So "model/profile.h" is found only by targets that link
# fg_model, and the compiler enforces the direction of dependencies.
function(fg_library folder)
  cmake_parse_arguments(ARG "" "EXCLUDE" "API" ${ARGN})
  set(target fg_${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(${target} STATIC ${sources})
  add_library(fgkit::${folder} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${folder})
  fg_configure(${target})
  fg_unite(${target})
  if(NOT FGKIT_UNITY)
    # Parsing these takes most of a small file's time. None of ours is here, so a missing include
    # of one still shows.
    target_precompile_headers(
      ${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex>
                        <optional> <set> <span> <string> <variant> <vector>)
  endif()
  if(FGKIT_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()

  set(view ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${view}/fgkit)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)
  foreach(header ${ARG_API})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/fgkit/${header} ${view}/fgkit/${header} SYMBOLIC)
  endforeach()
  target_include_directories(
    ${target} PUBLIC $<BUILD_INTERFACE:${view}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/fgkit>)
  target_compile_features(${target} PUBLIC cxx_std_20)
endfunction()
