fg_library(cli API command.h fgkit.h EXCLUDE "/cli/((heap|portable|record|view)/[^/]*|[a-z]+/main.cc)$")
target_link_libraries(fg_cli PUBLIC fg_parsers fg_emitters)
set_source_files_properties(flags.cc PROPERTIES COMPILE_DEFINITIONS
                                                FGKIT_VERSION="${PROJECT_VERSION}")

add_custom_target(commands)
if(FGKIT_STATIC AND CMAKE_BUILD_TYPE STREQUAL "Release")
  fg_static_libraries(archives cli emitters parsers symbols analysis model base)
endif()

# The program fg-<name>, with the man page and completion scripts that it writes itself.
function(fg_command name)
  set(command fg-${name})
  add_executable(${command} ${ARGN})
  fg_configure(${command})
  fg_unite(${command})
  if(archives AND name MATCHES "convert|diff")
    # The shared libraries that follow these are then not needed, and are dropped.
    target_link_libraries(${command} PRIVATE $<TARGET_OBJECTS:fg_lazy_gvc> ${archives} ${CMAKE_DL_LIBS})
    target_link_options(${command} PRIVATE -static-libstdc++ -static-libgcc
                        LINKER:--gc-sections,--exclude-libs,ALL)
    add_dependencies(${command} fg_static_fmt fg_lazy_gvc)
  endif()
  target_link_libraries(${command} PRIVATE fg_cli)
  add_dependencies(commands ${command})
  install(TARGETS ${command})
  if(CMAKE_CROSSCOMPILING OR FGKIT_SANITIZE)
    return()
  endif()
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${command})
  add_custom_command(
    TARGET ${command} POST_BUILD
    COMMAND ${command} --man > ${page}.1
    COMMAND ${command} --completion bash > ${page}.bash
    COMMAND ${command} --completion zsh > ${page}.zsh)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(FILES ${page}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${page}.bash DESTINATION ${data}/bash-completion/completions RENAME ${command})
  install(FILES ${page}.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _${command})
endfunction()

# These replace operator new, so they stay out of the library.
set(heap_sources heap/heap.cc heap/small_blocks.cc)
if(FGKIT_SANITIZE)
  set_source_files_properties(heap/small_blocks.cc PROPERTIES COMPILE_DEFINITIONS FGKIT_SANITIZED)
endif()
fg_command(convert convert/main.cc ${heap_sources})
fg_command(diff diff/main.cc ${heap_sources})
file(GLOB record_sources CONFIGURE_DEPENDS record/*.cc)
fg_command(record ${record_sources})
target_link_libraries(fg-record PRIVATE fg_sampler)

# Only this program links ncurses, so the library and its users do without.
pkg_check_modules(FG_NCURSES REQUIRED IMPORTED_TARGET ncursesw)
file(GLOB view_sources CONFIGURE_DEPENDS view/*.cc)
fg_command(view ${view_sources})
target_link_libraries(fg-view PRIVATE fg_viewer fg_sampler PkgConfig::FG_NCURSES)

# The drop-ins are relative links, which work in the build tree and under any prefix.
set(compat libexec/fgkit/compat)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${compat})
foreach(script gprof2dot gprof2dot.py flamegraph.pl stackcollapse-perf.pl)
  file(CREATE_LINK ../../../bin/fg-convert ${PROJECT_BINARY_DIR}/${compat}/${script} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../../bin/fg-diff ${PROJECT_BINARY_DIR}/${compat}/difffolded.pl SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${compat}/ DESTINATION ${compat})
