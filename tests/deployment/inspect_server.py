"""Prints a server's health, and the methods that its reflection gives for blindfetch's service."""

import sys

import grpc
import health_pb2
import health_pb2_grpc
import reflection_pb2
import reflection_pb2_grpc
from google.protobuf import descriptor_pb2

channel = grpc.insecure_channel(sys.argv[1], options=[("grpc.enable_http_proxy", 0)])


def health(service):
    request = health_pb2.HealthCheckRequest(service=service)
    response = health_pb2_grpc.HealthStub(channel).Check(request, timeout=60)
    return response.ServingStatus.Name(response.status)


def reflect(**fields):
    stub = reflection_pb2_grpc.ServerReflectionStub(channel)
    request = reflection_pb2.ServerReflectionRequest(**fields)
    return list(stub.ServerReflectionInfo(iter([request]), timeout=60))[0]


print(health(""), health("blindfetch.v1.Pir"))
for listed in reflect(list_services="").list_services_response.service:
    if listed.name.startswith("blindfetch"):
        files = reflect(file_containing_symbol=listed.name).file_descriptor_response
        file = descriptor_pb2.FileDescriptorProto.FromString(files.file_descriptor_proto[0])
        print(f"{listed.name}:", *(method.name for method in file.service[0].method))
