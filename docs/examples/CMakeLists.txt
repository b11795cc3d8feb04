# A project that uses blindfetch: the installed one, or with -DBLINDFETCH_GIT=URL, one from git.
cmake_minimum_required(VERSION 3.24)
project(lookup LANGUAGES C CXX)

if(BLINDFETCH_GIT)
  include(FetchContent)
  FetchContent_Declare(blindfetch GIT_REPOSITORY ${BLINDFETCH_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(blindfetch)
else()
  find_package(blindfetch 0.1 REQUIRED)
endif()

add_executable(lookup lookup.cc)
target_compile_features(lookup PRIVATE cxx_std_20)
target_link_libraries(lookup PRIVATE blindfetch::client)

add_executable(lookup-c lookup.c)
target_link_libraries(lookup-c PRIVATE blindfetch::client)
