# The target `portable`: fg-record and its agents as files to copy, linked again from this build's
# objects. fg-record is static. An agent must share its program's C library, so it is linked with
# the old glibc in FGKIT_OLD_SYSROOT, whose symbol versions every later one has.
set(folder ${PROJECT_BINARY_DIR}/portable)
set(old_glibc --sysroot=${FGKIT_OLD_SYSROOT} -B${FGKIT_OLD_SYSROOT}/usr/lib64
              -L${FGKIT_OLD_SYSROOT}/usr/lib64)

fg_static_libraries(archives cli sampler emitters parsers symbols analysis model base)
if(NOT archives)
  message(FATAL_ERROR "The portable fg-record needs fmt 9, and its other libraries as archives")
endif()

# One file is compiled again, to look for the agents beside the program.
add_executable(portable_record $<TARGET_OBJECTS:fg-record> without_graphviz.cc
                               ${PROJECT_SOURCE_DIR}/sampler/preload.cc)
fg_configure(portable_record)
target_compile_definitions(portable_record PRIVATE FG_LIBRARIES_FROM_BIN=".")
target_include_directories(portable_record PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(portable_record PRIVATE ${archives})
target_link_options(portable_record PRIVATE -static -s LINKER:--gc-sections)
set_target_properties(portable_record PROPERTIES OUTPUT_NAME fg-record RUNTIME_OUTPUT_DIRECTORY ${folder})
add_dependencies(portable_record fg-record fg_static_fmt)

foreach(name agent heap)
  add_library(portable_${name} MODULE $<TARGET_OBJECTS:fg_${name}>)
  target_link_options(portable_${name} PRIVATE ${old_glibc} $<TARGET_PROPERTY:fg_${name},LINK_OPTIONS>)
  target_link_libraries(portable_${name} PRIVATE pthread rt dl)
  set_target_properties(portable_${name} PROPERTIES OUTPUT_NAME fgkit-${name} LINKER_LANGUAGE C
                                                    LIBRARY_OUTPUT_DIRECTORY ${folder})
endforeach()

# What scripts/try_portable.sh records.
add_executable(two_threads ${PROJECT_SOURCE_DIR}/tests/portable/two_threads.c)
target_compile_options(two_threads PRIVATE -O1 -fno-optimize-sibling-calls)
target_link_options(two_threads PRIVATE ${old_glibc})
target_link_libraries(two_threads PRIVATE pthread)
set_target_properties(two_threads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(portable DEPENDS portable_record portable_agent portable_heap two_threads)
