# What both ends use, what only the holder of a secret key does, and what only a server does.
blindfetch_library(crypto
  SOURCES ed25519.cc field.cc pem_keys.cc public_random.cc secret_random.cc symmetric.cc
          voprf.cc damgard_jurik/comb_plan.cc damgard_jurik/montgomery.cc
          damgard_jurik/public_key.cc rlwe/params.cc
  USES blindfetch_kernels_cpu blindfetch_proto PkgConfig::gmp PkgConfig::sodium)
# Apart, since the client's core reads no file.
blindfetch_library(key_files SOURCES key_files.cc USES blindfetch_crypto)
blindfetch_library(crypto_client
  SOURCES damgard_jurik/private_key.cc rlwe/cipher.cc
  USES blindfetch_crypto)
blindfetch_library(crypto_server
  SOURCES damgard_jurik/comb.cc rlwe/evaluator.cc rlwe/monomials.cc rlwe/switching.cc
  USES blindfetch_crypto)
