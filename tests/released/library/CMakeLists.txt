# Programs written against release 0.1.0, built on their own against an installed fgkit by
# ../check.sh. They stand for users' code: if one fails, mend the library and not the program.
cmake_minimum_required(VERSION 3.22)
project(fgkit_released C CXX)

find_package(fgkit 0.1.0 REQUIRED)
enable_testing()

foreach(target fgkit base model symbols parsers emitters cli)
  if(NOT TARGET fgkit::${target})
    message(FATAL_ERROR "the package no longer has fgkit::${target}")
  endif()
endforeach()

# A program that links fgkit::<target> and nothing else.
function(uses target)
  add_executable(uses_${target} ${ARGN})
  set_target_properties(uses_${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(uses_${target} PRIVATE fgkit::${target})
  add_test(NAME ${target} COMMAND uses_${target})
endfunction()

uses(fgkit main.cc base.cc structs.cc builders.cc views.cc formats.cc)
uses(base only_base.cc)
uses(model only_model.cc)
uses(symbols only_base.cc) # It has no public header, but passes on those of base.
uses(parsers only_parsers.cc)
uses(emitters only_emitters.cc)
uses(cli only_cli.cc)

# record.h needs no library: only the prefix's include folder, as a compiler searches by default.
find_path(RECORD_INCLUDE fgkit/record.h REQUIRED NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
add_executable(regions regions.c)
target_include_directories(regions PRIVATE ${RECORD_INCLUDE})
add_test(NAME regions COMMAND regions)

# The targets' own include folder has it as "record.h".
add_executable(regions_by_target regions.c)
target_compile_definitions(regions_by_target PRIVATE BY_TARGET)
target_link_libraries(regions_by_target PRIVATE fgkit::fgkit)
add_test(NAME regions_by_target COMMAND regions_by_target)
