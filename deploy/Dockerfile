# From the repository's root: docker build -f deploy/Dockerfile -t browserd .
# docs/deploying.md says what `docker run` needs.
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates chromium-headless-shell curl fonts-liberation fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home browserd \
    && install -d -o browserd -g browserd -m 0700 /data
COPY --from=build /source/target/release/browserd /source/target/release/browserd-mcp /usr/local/bin/

# Not root, so Chrome runs with its sandbox.
USER 10001
ENV BROWSERD_LISTEN=0.0.0.0:4444 BROWSERD_DATA_DIR=/data
VOLUME /data
EXPOSE 4444
# The certificate names the host as its clients know it, so the check cannot verify it.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD curl -fsSk --noproxy '*' "http${BROWSERD_TLS_CERT:+s}://127.0.0.1:${BROWSERD_PORT:-${BROWSERD_LISTEN##*:}}/healthz" || exit 1
# As the first process, the daemon reaps orphans itself.
ENTRYPOINT ["browserd"]
CMD ["serve"]
