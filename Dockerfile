FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Linked statically, so that the image needs nothing else. Naming the target keeps that flag off build scripts.
RUN RUSTFLAGS="-C target-feature=+crt-static" \
    cargo install --locked --path . --root /out --target "$(rustc --print host-tuple)"

FROM scratch
COPY --from=build /out/bin/riskgate /riskgate
USER 65532:65532
EXPOSE 8443 9090
ENTRYPOINT ["/riskgate"]
