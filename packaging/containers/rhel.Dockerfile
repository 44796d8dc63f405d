# Adds Warpglass to an image that is based on RHEL, UBI, Rocky or AlmaLinux 8 or later. In the folder that has the bundle:
#   docker build -f rhel.Dockerfile --build-arg BASE=my-image -t my-image-warpglass .
# Call stacks have source lines if the image has elfutils-libs.
ARG BASE=registry.access.redhat.com/ubi8/ubi

FROM scratch AS bundle
ADD warpglass-*-linux-*.tar.xz /

FROM ${BASE}
COPY --from=bundle /warpglass-*/ /opt/warpglass/
ENV PATH=${PATH}:/opt/warpglass/bin
