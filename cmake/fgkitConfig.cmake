# find_package(fgkit) gives fgkit::fgkit, which links the whole library.
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/fgkitTargets.cmake)
if(NOT TARGET fgkit::fgkit)
  add_library(fgkit::fgkit INTERFACE IMPORTED)
  target_link_libraries(fgkit::fgkit INTERFACE fgkit::cli)
  # Views and filters were released as part of fgkit::model.
  target_link_libraries(fgkit::model INTERFACE fgkit::analysis)
endif()
