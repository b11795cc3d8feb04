"""Prints a server's health, and the methods that its reflection gives for its services."""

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
    watched = next(health_pb2_grpc.HealthStub(channel).Watch(request, timeout=60))
    assert watched == response
    return response.ServingStatus.Name(response.status)


def reflect(**fields):
    stub = reflection_pb2_grpc.ServerReflectionStub(channel)
    request = reflection_pb2.ServerReflectionRequest(**fields)
    return list(stub.ServerReflectionInfo(iter([request]), timeout=60))[0]


print(health(""), health("blindfetch.v1.Pir"))
services = reflect(list_services="").list_services_response.service
for listed in sorted(services, key=lambda service: service.name):
    if "reflection" not in listed.name:
        files = reflect(file_containing_symbol=listed.name).file_descriptor_response
        file = descriptor_pb2.FileDescriptorProto.FromString(files.file_descriptor_proto[0])
        print(f"{listed.name}:", *(method.name for method in file.service[0].method))
