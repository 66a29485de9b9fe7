# What `cmake --install` and the packages hold besides the commands: the library with its headers
# and CMake package, and the manual.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fgkit)
foreach(folder base model analysis symbols parsers emitters cli)
  install(TARGETS fg_${folder} EXPORT fgkit ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/fgkit)
endforeach()
install(EXPORT fgkit NAMESPACE fgkit:: FILE fgkitTargets.cmake DESTINATION ${config_folder})
write_basic_package_version_file(fgkitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/fgkitConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/fgkitConfigVersion.cmake DESTINATION ${config_folder})

install(CODE "set(source \"${PROJECT_SOURCE_DIR}\")
              set(stage \"${PROJECT_BINARY_DIR}/installed_headers\")
              set(destination \"${CMAKE_INSTALL_INCLUDEDIR}/fgkit\")")
install(SCRIPT cmake/InstallHeaders.cmake)

install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The notices of the libraries that FGKIT_STATIC links in, which `./dev package` gathers.
install(FILES ${PROJECT_BINARY_DIR}/LICENCES.txt DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY samples/tutorial samples/custom_parser DESTINATION ${CMAKE_INSTALL_DOCDIR}/samples)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The fgkit contributors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "graphviz, librsvg2-bin, binutils")
set(CPACK_PACKAGE_FILE_NAME fgkit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
