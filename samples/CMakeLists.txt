# Programs to profile, in build/samples. Whatever the preset, they are built as users build theirs:
# optimised, without frame pointers or sanitizers.

find_package(Threads REQUIRED)

function(fg_sample_settings target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples
    INTERPROCEDURAL_OPTIMIZATION OFF
    PREFIX "")
  target_compile_options(${target} PRIVATE
    -O2 -g -fomit-frame-pointer -fno-sanitize=all
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

add_executable(workload programs/workload.cc)
add_executable(workload_static programs/workload.cc)
add_executable(stress programs/stress.cc)
add_library(stress_plugin MODULE programs/stress_plugin.cc)

foreach(sample workload workload_static stress stress_plugin)
  fg_sample_settings(${sample})
endforeach()
target_link_options(workload_static PRIVATE -static)
add_dependencies(stress stress_plugin)

foreach(sample scenario refuse rhythms tight_stacks try_call)
  add_executable(${sample} programs/${sample}.cc)
  fg_sample_settings(${sample})
endforeach()
target_include_directories(scenario PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(scenario stress_plugin)
target_link_libraries(try_call PRIVATE rt)

add_executable(memory programs/memory.cc)
add_library(memory_plugin MODULE programs/memory_plugin.cc)
foreach(sample memory memory_plugin)
  fg_sample_settings(${sample})
  target_include_directories(${sample} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${sample} PRIVATE -fsized-deallocation)
endforeach()
add_dependencies(memory memory_plugin)
add_executable(touch_static programs/touch.c)
fg_sample_settings(touch_static)
target_link_options(touch_static PRIVATE -static)

# The wait recorder has no frame pointer to start from, so it is tried on code that keeps one too.
foreach(sample waits waits_fp)
  add_executable(${sample} programs/waits.cc)
  fg_sample_settings(${sample})
endforeach()
target_compile_options(waits_fp PRIVATE -fno-omit-frame-pointer)
