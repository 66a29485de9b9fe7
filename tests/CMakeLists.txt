find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Test code spends its time in the libraries under test, so it is built for a quick compile.
function(fg_configure_test target)
  fg_configure(${target})
  fg_excuse_rapidjson(${target})
  target_compile_options(${target} PRIVATE -O0 -UNDEBUG)
  if(FGKIT_SANITIZE)
    target_compile_definitions(${target} PRIVATE FGKIT_SANITIZED)
  endif()
endfunction()

add_library(fg_test_support STATIC support.cc support_main.cc support_paths.cc)
fg_configure_test(fg_test_support)
target_include_directories(fg_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fg_test_support PUBLIC fg_parsers fg_emitters pugixml::pugixml GTest::gmock
                                             rapidcheck)
set_source_files_properties(
  support_paths.cc
  PROPERTIES COMPILE_DEFINITIONS
             "FGKIT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";FGKIT_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

# One program a folder: tests/model becomes model_test. Each file keeps to a namespace of its own.
foreach(folder base model analysis symbols parsers emitters sampler viewer cli fuzz released)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_test ${sources})
  fg_configure_test(${folder}_test)
  fg_unite(${folder}_test)
  target_link_libraries(${folder}_test PRIVATE fg_test_support)
  add_dependencies(${folder}_test commands workload)
  gtest_discover_tests(${folder}_test TEST_PREFIX ${folder}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endforeach()
target_link_libraries(sampler_test PRIVATE fg_sampler)
target_link_libraries(viewer_test PRIVATE fg_viewer)

get_directory_property(sample_programs DIRECTORY ../samples BUILDSYSTEM_TARGETS)
add_custom_target(samples DEPENDS ${sample_programs})

if(FGKIT_FUZZ)
  add_executable(parser_fuzzer fuzz/parser_fuzzer.cc)
  fg_configure(parser_fuzzer)
  target_include_directories(parser_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(parser_fuzzer PRIVATE fg_parsers fg_emitters -fsanitize=fuzzer)
endif()

add_subdirectory(docs)
add_subdirectory(fleet)

# Checks a folder of the corpus that FGKIT_CORPUS names when the tests run.
function(fg_corpus_test name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/check_corpus.sh
                                $<TARGET_FILE:fg-convert> ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

fg_corpus_test(corpus)
fg_corpus_test(corpus.faults faults)

# These are slow under a sanitizer, and reach no code that the others do not.
if(NOT FGKIT_SANITIZE)
  fg_corpus_test(corpus.bench bench)
  add_test(NAME browser COMMAND npm test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(browser PROPERTIES ENVIRONMENT FGKIT_BIN=${PROJECT_BINARY_DIR}/bin PROCESSORS 2)
endif()

# Its programs are built as a user's are, so they could not link a sanitized library.
if(NOT FGKIT_SANITIZE)
  add_test(NAME released COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/released/check.sh
                                 ${PROJECT_BINARY_DIR})
  set_tests_properties(released PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} PROCESSORS 2
                                           TIMEOUT 600)
endif()
