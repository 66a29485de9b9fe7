cmake_minimum_required(VERSION 3.22)
project(
  fgkit
  VERSION 0.1.0
  DESCRIPTION "Turns any profile into the picture that explains it"
  LANGUAGES C CXX)

option(FGKIT_TESTS "Build the tests and the sample programs" ${PROJECT_IS_TOP_LEVEL})
option(FGKIT_UNITY "Compile the sources of each directory as one unit" ON)
option(FGKIT_STATIC "In Release builds, link archives into fg-convert and fg-diff, for a quick start" ON)
option(FGKIT_FUZZ "Build the fuzzer; needs clang and FGKIT_SANITIZE" OFF)
option(FGKIT_WERROR "Treat compiler warnings as errors" OFF)
set(FGKIT_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
set(FGKIT_OLD_SYSROOT "" CACHE PATH "A root with glibc 2.17, for the target `portable`")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Assets.cmake)
include(cmake/StaticLibraries.cmake)

add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(analysis)
add_subdirectory(symbols)
add_subdirectory(parsers)
add_subdirectory(emitters)
add_subdirectory(sampler)
add_subdirectory(viewer)
add_subdirectory(cli)
add_subdirectory(fleet)
if(FGKIT_OLD_SYSROOT)
  add_subdirectory(cli/portable EXCLUDE_FROM_ALL)
endif()

if(FGKIT_TESTS)
  enable_testing()
  add_subdirectory(samples)
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
