# The image of the init container in kubernetes.yaml. In the folder that has the bundle:
#   docker build -f init.Dockerfile -t registry.example.org/warpglass-init .
ARG BASE=docker.io/library/busybox:stable

FROM scratch AS bundle
ADD warpglass-*-linux-*.tar.xz /

FROM ${BASE}
COPY --from=bundle /warpglass-*/ /opt/warpglass/
USER 65534
ENTRYPOINT ["cp", "-R", "/opt/warpglass/bin", "/opt/warpglass/lib", "/warpglass/"]
