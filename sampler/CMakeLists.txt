fg_library(sampler EXCLUDE "/sampler/agent/[^/]*$")
target_link_libraries(
  fg_sampler
  PUBLIC fg_base fg_model fg_symbols
  PRIVATE PkgConfig::FG_ELFUTILS rt ${CMAKE_DL_LIBS})

# The agent is loaded into other people's programs. So it has no sanitizer and no C++ runtime, binds
# its symbols before any signal can come, and is optimised in every preset for its tail calls.
add_library(fg_agent MODULE agent/agent.cc agent/mailbox_writer.cc agent/signal_stack.cc)
fg_configure(fg_agent)
target_include_directories(fg_agent PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(fg_agent PRIVATE -O2 -fno-sanitize=all -fno-exceptions -fno-rtti
                                        -U_GLIBCXX_ASSERTIONS)
target_link_options(fg_agent PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:-z,defs)
target_link_libraries(fg_agent PRIVATE Threads::Threads rt ${CMAKE_DL_LIBS})

# It lies at the same place relative to fg-record in the build tree and under any prefix.
set(agent_folder lib/fgkit)
set_target_properties(
  fg_agent
  PROPERTIES OUTPUT_NAME fgkit-agent
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${agent_folder}
             CXX_VISIBILITY_PRESET hidden
             INTERPROCEDURAL_OPTIMIZATION OFF)
set_source_files_properties(
  timer/timer_backend.cc PROPERTIES COMPILE_DEFINITIONS
                                    FG_AGENT_FROM_BIN="../${agent_folder}/libfgkit-agent.so")
add_dependencies(fg_sampler fg_agent)

cmake_path(APPEND CMAKE_INSTALL_BINDIR .. ${agent_folder} OUTPUT_VARIABLE agent_destination)
cmake_path(NORMAL_PATH agent_destination)
install(TARGETS fg_agent LIBRARY DESTINATION ${agent_destination})
