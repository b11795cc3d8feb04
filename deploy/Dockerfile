# From the root of the checkout, with BuildKit:
#   docker build --file deploy/Dockerfile --tag blindfetch:0.2.0 .
#   docker build --file deploy/Dockerfile --build-arg DEVICE=cuda --tag blindfetch:0.2.0-cuda .
# The first computes on the CPU, and the second on a GPU too, under `docker run --gpus all`.
# Mount a server.toml in /etc/blindfetch. Pass --stop-timeout 35, since the server gives its clients
# 25 s to finish and Docker waits for only 10.
ARG DEVICE=cpu
# Only /usr/local/cuda is taken from it, which does not depend on the distribution.
ARG TOOLKIT=nvidia/cuda:13.0.1-devel-ubuntu24.04

FROM ${TOOLKIT} AS toolkit

FROM debian:12 AS tools-cpu
ENV BLINDFETCH_CUDA=OFF

FROM debian:12 AS tools-cuda
COPY --from=toolkit /usr/local/cuda/ /usr/local/cuda/
ENV BLINDFETCH_CUDA=ON

FROM tools-${DEVICE} AS build
COPY . /source
RUN /source/scripts/package debian

FROM debian:12-slim AS runtime-cpu

FROM debian:12-slim AS runtime-cuda
RUN --mount=from=toolkit,target=/toolkit \
    mkdir -p /usr/local/cuda/lib64 \
    && cp --no-dereference /toolkit/usr/local/cuda-*.*/lib64/libcublasLt.so.* /usr/local/cuda/lib64
# Has NVIDIA's container runtime mount the driver's CUDA library.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime-${DEVICE}
RUN --mount=from=build,source=/source/build/packages,target=/packages \
    apt-get update \
    && apt-get install --yes --no-install-recommends /packages/*.deb \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENV XDG_CACHE_HOME=/tmp
EXPOSE 7077 9077
ENTRYPOINT ["blindfetch-server"]
CMD ["serve", "--config", "/etc/blindfetch/server.toml"]
