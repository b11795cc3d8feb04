# What is installed, and the two Debian packages that CPack makes of it.
include(GNUInstallDirs)
install(TARGETS blindfetch_library blindfetch_core_library EXPORT blindfetch
  LIBRARY COMPONENT client INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/blindfetch)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(blindfetch-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT blindfetch NAMESPACE blindfetch:: FILE blindfetch-config.cmake
  DESTINATION ${package_folder} COMPONENT client)
install(FILES ${PROJECT_BINARY_DIR}/blindfetch-config-version.cmake
  DESTINATION ${package_folder} COMPONENT client)
install(TARGETS blindfetch COMPONENT client)
install(DIRECTORY client/include/ TYPE INCLUDE COMPONENT client)
install(DIRECTORY proto/blindfetch/v1
  DESTINATION ${CMAKE_INSTALL_DATADIR}/blindfetch/proto/blindfetch COMPONENT client)
install(FILES LICENSE RENAME copyright
  DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/blindfetch COMPONENT client)
if(BLINDFETCH_HAS_STATIC_GRPC)
  foreach(library absl grpc protobuf re2)
    install(FILES /usr/share/doc/lib${library}-dev/copyright RENAME copyright.${library} OPTIONAL
      DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/blindfetch COMPONENT client)
  endforeach()
endif()

if(BLINDFETCH_SERVER)
  set(server_docs ${CMAKE_INSTALL_DATADIR}/doc/blindfetch-server)
  install(TARGETS blindfetch-server blindfetch-bench COMPONENT server)
  install(FILES deploy/blindfetch.service DESTINATION lib/systemd/system COMPONENT server)
  # The unit names these without a path, and systemd looks for such programs in sbin.
  install(PROGRAMS deploy/blindfetch-gpu-nodes deploy/blindfetch-secrets TYPE SBIN COMPONENT server)
  install(FILES deploy/nginx.conf deploy/server.toml
    DESTINATION ${CMAKE_INSTALL_DATADIR}/blindfetch/examples COMPONENT server)
  install(FILES LICENSE RENAME copyright DESTINATION ${server_docs} COMPONENT server)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The blindfetch project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Private information retrieval")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME blindfetch)
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_CLIENT_DESCRIPTION
  "The client and its library, which read a record without the server learning which.")
set(CPACK_DEBIAN_SERVER_PACKAGE_NAME blindfetch-server)
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS "blindfetch, openmpi-bin")
set(CPACK_DEBIAN_SERVER_DESCRIPTION
  "The server and its benchmarks, which compute on a GPU where there is one.")
include(CPack)
