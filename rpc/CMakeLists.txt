set(generated ${PROJECT_BINARY_DIR}/generated)
set(stubs ${generated}/blindfetch/v1/pir.grpc.pb)
add_custom_command(
  OUTPUT ${stubs}.cc ${stubs}.h
  COMMAND protobuf::protoc -I . --grpc_out=${generated}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> blindfetch/v1/pir.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/blindfetch/v1/pir.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/proto)

set(health ${generated}/blindfetch/internal/health)
add_custom_command(
  OUTPUT ${health}.pb.cc ${health}.pb.h ${health}.grpc.pb.cc ${health}.grpc.pb.h
  COMMAND protobuf::protoc -I . --cpp_out=${generated} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          blindfetch/internal/health.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/blindfetch/internal/health.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/proto)

# Generated code is built without the project's warnings.
add_library(blindfetch_stubs STATIC ${stubs}.cc)
blindfetch_use_precompiled(blindfetch_stubs)
target_link_libraries(blindfetch_stubs PUBLIC blindfetch_messages blindfetch_grpc)
add_library(blindfetch_health_stubs STATIC EXCLUDE_FROM_ALL ${health}.pb.cc ${health}.grpc.pb.cc)
blindfetch_use_precompiled(blindfetch_health_stubs)
target_link_libraries(blindfetch_health_stubs PUBLIC blindfetch_stubs)

# Neither of these needs gRPC, so the schemes and the importers can use them.
blindfetch_library(framing SOURCES frame_codec.cc framing.cc USES blindfetch_proto)
blindfetch_library(credentials SOURCES credentials.cc USES blindfetch_proto)
