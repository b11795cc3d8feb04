# Client and server halves are separate libraries that share only parameters and messages.
blindfetch_library(scheme_common
  SOURCES api/cost_model.cc api/offers.cc api/options.cc rlwe/common/work.cc
  USES blindfetch_crypto blindfetch_framing)
blindfetch_library(scheme_clients
  SOURCES api/client_stream.cc api/schedule.cc api/scheme_client.cc api/threat_model.cc
  USES blindfetch_crypto_client blindfetch_layouts blindfetch_scheme_common)
blindfetch_library(scheme_servers
  SOURCES api/file_reply.cc api/scheme_server.cc api/server_stream.cc api/striped_reply.cc
          api/striped_session.cc
  USES blindfetch_crypto_server blindfetch_host blindfetch_scheme_common)

# What several schemes share.
foreach(folder batch dj/tree multiserver/chunks multiserver/rows rlwe/eval_keys rlwe/hypercube)
  add_subdirectory(${folder})
endforeach()

blindfetch_registered(${CMAKE_CURRENT_SOURCE_DIR}/registry.inc folders)
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
