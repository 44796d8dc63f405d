# Adds Warpglass to an image that is based on Debian 10, Ubuntu 20.04 or later. In the folder that has the bundle:
#   docker build -f debian.Dockerfile --build-arg BASE=my-image -t my-image-warpglass .
ARG BASE=docker.io/library/debian:12-slim

FROM scratch AS bundle
ADD warpglass-*-linux-*.tar.xz /

FROM ${BASE}
COPY --from=bundle /warpglass-*/ /opt/warpglass/
ENV PATH=${PATH}:/opt/warpglass/bin
# Optional, and needs root: with libdw, call stacks have source lines.
RUN apt-get update && apt-get install -y --no-install-recommends libdw1 && rm -rf /var/lib/apt/lists/*
