# Everything that building the two programs takes, on any Linux and without root:
#   micromamba create --yes --file environment.yml      (or: conda env create --file environment.yml)
#   micromamba run --name blindfetch scripts/build
name: blindfetch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ccache
  - cmake
  - esbuild
  - gxx
  - ninja
  - pkg-config

  - cli11
  - gmp
  - icu
  - libarchive
  - libboost-devel
  - libgrpc
  - libidn2
  - libpcap
  - libprotobuf
  - libsodium
  - libsqlite
  - libutf8proc
  - nlohmann_json
  - openssl
  - prometheus-cpp
  - spdlog
  - xxhash
  - zlib
  - zstd
