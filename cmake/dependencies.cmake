# Libraries from the system. scripts/setup installs them on Debian.
find_package(Threads REQUIRED)
if(BLINDFETCH_KERNELS_ONLY)
  return()
endif()

find_package(Protobuf MODULE REQUIRED) # Debian ships no config for it
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmpxx)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(pcap REQUIRED IMPORTED_TARGET libpcap)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
