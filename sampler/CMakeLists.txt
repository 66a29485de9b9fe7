fg_library(sampler EXCLUDE "/sampler/agent/")
target_link_libraries(
  fg_sampler
  PUBLIC fg_base fg_model fg_symbols
  PRIVATE PkgConfig::FG_ELFUTILS rt ${CMAKE_DL_LIBS})

# These lie at the same place relative to fg-record in the build tree and under any prefix.
set(agent_folder lib/fgkit)
set_source_files_properties(preload.cc PROPERTIES COMPILE_DEFINITIONS
                                                  FG_LIBRARIES_FROM_BIN="../${agent_folder}")
cmake_path(APPEND CMAKE_INSTALL_BINDIR .. ${agent_folder} OUTPUT_VARIABLE agent_destination)
cmake_path(NORMAL_PATH agent_destination)

# A library that is loaded into other people's programs. So it has no sanitizer and no C++ runtime,
# binds its symbols before any signal can come, and is optimised in every preset for its tail calls.
function(fg_preloaded_library name)
  set(target fg_${name})
  add_library(${target} MODULE agent/system.cc ${ARGN})
  fg_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all -fno-exceptions -fno-rtti
                                           -U_GLIBCXX_ASSERTIONS)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:-z,defs)
  target_link_libraries(${target} PRIVATE Threads::Threads rt ${CMAKE_DL_LIBS})
  set_target_properties(
    ${target}
    PROPERTIES OUTPUT_NAME fgkit-${name}
               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${agent_folder}
               CXX_VISIBILITY_PRESET hidden
               INTERPROCEDURAL_OPTIMIZATION OFF)
  add_dependencies(fg_sampler ${target})
  install(TARGETS ${target} LIBRARY DESTINATION ${agent_destination})
endfunction()

fg_preloaded_library(agent agent/agent.cc agent/mailbox_writer.cc agent/signal_stack.cc)
fg_preloaded_library(heap agent/heap/c_functions.cc agent/heap/channel_writer.cc
                     agent/heap/operators.cc agent/heap/own_functions.cc agent/heap/tracker.cc)
fg_unite(fg_heap)
# Stacks and std::bad_alloc pass through its frames. It must not need the maths library.
target_compile_options(fg_heap PRIVATE -fasynchronous-unwind-tables -fno-math-errno
                                       -fsized-deallocation)
