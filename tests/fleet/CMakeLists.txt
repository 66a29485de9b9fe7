# Python programs, run by the interpreter that FGKIT_FLEET_PYTHON names when the tests run. Under a
# sanitizer they are slow, and fg-spark would have to ship its runtime.
if(FGKIT_SANITIZE)
  return()
endif()
foreach(name parts parallel sql spark)
  add_test(NAME fleet.${name} COMMAND sh -c "exec \"\${FGKIT_FLEET_PYTHON:-python3}\" -B \"$0\""
                                      ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(fleet.${name} PROPERTIES ENVIRONMENT FGKIT_BIN=${PROJECT_BINARY_DIR}/bin
                                                SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
set_tests_properties(fleet.spark PROPERTIES PROCESSORS 2)
