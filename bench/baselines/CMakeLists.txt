# A program of its own, which is not installed, so that no package depends on these libraries.
find_package(OpenMP QUIET COMPONENTS CXX)
foreach(name dnnl isal m4ri ntl)
  find_library(${name}_library ${name})
  if(NOT ${name}_library OR NOT OpenMP_CXX_FOUND)
    message(STATUS "blindfetch: no baselines to compare with; scripts/setup --bench installs them")
    return()
  endif()
  list(APPEND libraries ${${name}_library})
endforeach()

blindfetch_program(blindfetch-baselines SOURCES isal.cc m4ri.cc main.cc ntl.cc onednn.cc
  USES blindfetch_figures blindfetch_kernels_cpu CLI11::CLI11 ${libraries} ${OpenMP_CXX_LIBRARIES})
add_dependencies(blindfetch-bench blindfetch-baselines)
