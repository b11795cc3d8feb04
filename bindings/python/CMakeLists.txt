# The extension module. pip builds it through pyproject.toml, and the tests through BLINDFETCH_PYTHON.
if(BLINDFETCH_PYTHON)
  set(Python_EXECUTABLE ${BLINDFETCH_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS module.cc)
target_link_libraries(_native PRIVATE blindfetch_client_session blindfetch_options)
target_link_options(_native PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
# In a conda environment, the libraries are not where the system looks.
set_target_properties(_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION blindfetch COMPONENT python)
endif()
