# The pages' commands build programs as a user does and time them, so a sanitizer adds nothing.
if(NOT FGKIT_SANITIZE)
  file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/guides/*.md)
  foreach(page README.md docs/tutorial.md ${pages} links)
    get_filename_component(name ${page} NAME_WE)
    add_test(NAME docs.${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_docs.py ${page})
    set_tests_properties(docs.${name} PROPERTIES ENVIRONMENT FGKIT_BIN=${PROJECT_BINARY_DIR}/bin
                                                 TIMEOUT 600)
  endforeach()
endif()
