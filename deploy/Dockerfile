# From the root of the checkout:
#   docker build --file deploy/Dockerfile --tag blindfetch .
# That image computes on the CPU. For a GPU, give --build-arg TOOLKIT and --build-arg RUNTIME images
# of Debian 12 that have nvcc and cuBLAS 13.
ARG TOOLKIT=debian:12
ARG RUNTIME=debian:12-slim

FROM ${TOOLKIT} AS build
COPY . /source
RUN /source/scripts/package

FROM ${RUNTIME}
RUN --mount=from=build,source=/source/build/packages,target=/packages \
    apt-get update \
    && apt-get install --yes --no-install-recommends /packages/*.deb \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENV XDG_CACHE_HOME=/tmp
EXPOSE 7077 9077
ENTRYPOINT ["blindfetch-server"]
CMD ["serve", "--config", "/etc/blindfetch/server.toml"]
