# From the repository's root: docker build -f deploy/Dockerfile -t clockskew-exporter .

# Not the slim image: aws-lc needs the C toolchain.
FROM rust:1.95-bookworm AS build
WORKDIR /build
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/build/target,sharing=locked \
    cargo install --locked --path . --root /out

# The same C library as the build stage, with CA certificates and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/clockskew-exporter /usr/bin/
COPY LICENSE /usr/share/doc/clockskew-exporter/
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 10123/tcp 10123/udp
ENTRYPOINT ["/usr/bin/clockskew-exporter"]
