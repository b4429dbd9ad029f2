# From the repository's root: docker build -f deploy/Dockerfile -t clockskew-exporter .

# Any image with Rust, a C compiler and Debian's CA certificates. The slim one lacks the compiler.
ARG BUILDER=docker.io/library/rust:1.95-bookworm
FROM $BUILDER AS build
WORKDIR /build
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/build/target,sharing=locked \
    cargo install --locked --no-track --path . --root /out/usr
# All that the binary needs beside it: its C library, and the certificates that it may trust.
RUN ldd /out/usr/bin/clockskew-exporter | grep -o '/[^ ]*' | xargs cp --parents -t /out \
    && cp --parents -t /out /etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /out /
COPY LICENSE /usr/share/doc/clockskew-exporter/
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 10123/tcp 10123/udp
ENTRYPOINT ["/usr/bin/clockskew-exporter"]
