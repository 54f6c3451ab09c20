# Both stages are Debian 12, so the binary finds the glibc and OpenSSL 3 that it was linked against.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --locked --release --bin autocomplete \
    && cp target/release/autocomplete /autocomplete

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /autocomplete /usr/local/bin/autocomplete
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 9090
ENTRYPOINT ["/usr/local/bin/autocomplete"]
