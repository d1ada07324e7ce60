# What `cmake --install` and the .deb hold. No file names its prefix, so the tree may move.
# The component "static" is apart because the tarball leaves it out.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)

set_target_properties(weir weir_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS weir)
install(TARGETS weir_shared EXPORT weir-shared INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/weir TYPE INCLUDE)
install(EXPORT weir-shared NAMESPACE weir:: DESTINATION ${package_folder})

install(FILES ${weir_archive} TYPE LIB COMPONENT static)
install(TARGETS weir_static EXPORT weir-static INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT weir-static NAMESPACE weir:: DESTINATION ${package_folder} COMPONENT static)

write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/weir-config.cmake ${PROJECT_BINARY_DIR}/weir-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN weir_system_libraries " " private_libraries)
configure_file(cmake/weir.pc.in weir.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(
  OUTPUT weir.1.gz
  COMMAND awk -v weir=$<TARGET_FILE:weir> -v version=${PROJECT_VERSION}
          -f ${CMAKE_CURRENT_LIST_DIR}/manual.awk > weir.1
  COMMAND gzip --force --no-name --best weir.1
  DEPENDS weir cmake/manual.awk
  VERBATIM)
install(FILES ${PROJECT_BINARY_DIR}/weir.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

foreach(shell bash zsh fish)
  add_custom_command(OUTPUT weir.${shell} COMMAND weir completions ${shell} > weir.${shell}
                     DEPENDS weir VERBATIM)
endforeach()
function(weir_install_completions shell folder name)
  install(FILES ${PROJECT_BINARY_DIR}/weir.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder}
          RENAME ${name})
endfunction()
weir_install_completions(bash bash-completion/completions weir)
weir_install_completions(fish fish/vendor_completions.d weir.fish)
weir_install_completions(zsh zsh/site-functions _weir)
weir_install_completions(zsh zsh/vendor-completions _weir) # Where Debian's looks under /usr.

add_custom_target(weir_installable ALL DEPENDS weir.1.gz weir.bash weir.zsh weir.fish)
add_dependencies(weir_installable weir weir_shared weir_archive)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The weir authors")
set(CPACK_PACKAGE_DESCRIPTION "The weir command, and the C library libweir with its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
