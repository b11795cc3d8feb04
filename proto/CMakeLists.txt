set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

file(GLOB protos CONFIGURE_DEPENDS blindfetch/v1/*.proto)
list(TRANSFORM protos REPLACE "^.*/(.+)[.]proto$" "\\1")
list(TRANSFORM protos REPLACE ".+" "${generated}/blindfetch/v1/\\0.pb.cc" OUTPUT_VARIABLE messages)
list(TRANSFORM protos REPLACE ".+" "${generated}/blindfetch/v1/\\0.pb.h" OUTPUT_VARIABLE headers)
list(TRANSFORM protos REPLACE ".+" "blindfetch/v1/\\0.proto")

add_custom_command(
  OUTPUT ${messages} ${headers}
  COMMAND protobuf::protoc -I . --cpp_out=${generated} ${protos}
  DEPENDS ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(shards ${generated}/blindfetch/internal/shards.pb)
add_custom_command(
  OUTPUT ${shards}.cc ${shards}.h
  COMMAND protobuf::protoc -I . --cpp_out=${generated} blindfetch/internal/shards.proto
  DEPENDS blindfetch/internal/shards.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# Generated code is built without the project's warnings.
add_library(blindfetch_messages STATIC ${messages})
set_target_properties(blindfetch_messages PROPERTIES UNITY_BUILD OFF) # their private names clash
blindfetch_use_precompiled(blindfetch_messages)
target_include_directories(blindfetch_messages SYSTEM PUBLIC ${generated})
target_link_libraries(blindfetch_messages PUBLIC blindfetch_protobuf)
add_library(blindfetch_shard_messages STATIC EXCLUDE_FROM_ALL ${shards}.cc)
blindfetch_use_precompiled(blindfetch_shard_messages)
target_link_libraries(blindfetch_shard_messages PUBLIC blindfetch_messages)

blindfetch_library(proto
  SOURCES base64.cc canonical.cc manifest.cc parse.cc sha256.cc version.cc
  USES blindfetch_base blindfetch_messages OpenSSL::Crypto)
