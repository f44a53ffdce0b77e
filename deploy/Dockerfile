# One target for each service:  docker build -f deploy/Dockerfile --target ssh .
# With --build-context files=DIR, a folder made by deploy/image/files.sh stands in for the first two stages.

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26-bookworm AS build
ARG TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOARCH=$TARGETARCH GOFLAGS='-buildvcs=false -ldflags=-s' make build && deploy/image/files.sh /files bin/*

FROM scratch AS files
COPY --from=build /files/ /

FROM scratch AS static
COPY --from=files /system/ /
COPY --from=files --chown=65532:65532 /empty/ /data/
ENV PATH=/usr/local/bin XAGENT_STATE_DIR=/data XAGENT_DATA_DIR=/data
# A config.yml in this folder is read without a flag.
WORKDIR /etc/xagent
USER 65532:65532
VOLUME /data

# For a service that runs other programs, whose processes tini reaps. Its stage installs them, and then drops root.
FROM docker.io/library/debian:bookworm-slim AS debian-base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 xagent && useradd --uid 65532 --gid 65532 --home-dir /data --no-create-home xagent \
    && install -d -o 65532 -g 65532 -m 700 /data
ENV XAGENT_STATE_DIR=/data
WORKDIR /etc/xagent
VOLUME /data

# BEGIN images (make generate)
FROM static AS database
COPY --from=files /bin/xagent-database-connector /usr/local/bin/
ENV XAGENT_ADDR=:19094
EXPOSE 19094
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-database-connector", "healthcheck"]
ENTRYPOINT ["xagent-database-connector"]
CMD ["start"]

FROM static AS ssh
COPY --from=files /bin/xagent-ssh-connector /usr/local/bin/
ENV XAGENT_ADDR=:19095
EXPOSE 19095
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-ssh-connector", "healthcheck"]
ENTRYPOINT ["xagent-ssh-connector"]
CMD ["start"]

FROM debian-base AS browser
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium fonts-liberation fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
COPY --from=files /bin/xagent-browser-connector /usr/local/bin/
ENV XAGENT_ADDR=:19093 XAGENT_NO_SANDBOX=true
EXPOSE 19093
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-browser-connector", "healthcheck"]
ENTRYPOINT ["tini", "--", "xagent-browser-connector"]
CMD ["start"]

FROM static AS telegram
COPY --from=files /bin/xagent-telegram-connector /usr/local/bin/
ENV XAGENT_ADDR=:19091
EXPOSE 19091
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-telegram-connector", "healthcheck"]
ENTRYPOINT ["xagent-telegram-connector"]
CMD ["start"]

FROM static AS feishu
COPY --from=files /bin/xagent-feishu-connector /usr/local/bin/
ENV XAGENT_ADDR=:19092
EXPOSE 19092
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-feishu-connector", "healthcheck"]
ENTRYPOINT ["xagent-feishu-connector"]
CMD ["start"]

FROM static AS weixin
COPY --from=files /bin/xagent-weixin-connector /usr/local/bin/
ENV XAGENT_ADDR=:19090
EXPOSE 19090
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-weixin-connector", "healthcheck"]
ENTRYPOINT ["xagent-weixin-connector"]
CMD ["start"]

FROM static AS server
COPY --from=files /bin/xagent-server /usr/local/bin/
ENV XAGENT_ADDR=:18888
EXPOSE 18888
HEALTHCHECK --interval=10s --timeout=6s CMD ["xagent-server", "healthcheck"]
ENTRYPOINT ["xagent-server"]
CMD ["start"]
# END
