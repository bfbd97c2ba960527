# The server. docs/install.md says how to run it.
FROM --platform=$BUILDPLATFORM node:24-bookworm-slim AS web
WORKDIR /src/web
COPY web/package.json web/package-lock.json ./
RUN npm ci --ignore-scripts
COPY web ./
RUN npm run build

FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS program
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=web /src/web/dist/browser web/dist/browser
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOARCH="$TARGETARCH" go build -trimpath -tags grpcnotrace -ldflags "-s -w -X main.version=$VERSION" -o /agentteam ./cmd/agentteam

FROM debian:bookworm-slim
# Memory is kept with git, whose orphans tini reaps.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home agentteam \
    && install -d -o agentteam -g agentteam -m 700 /data
COPY --from=program /agentteam /usr/local/bin/agentteam
USER 10001:10001
VOLUME /data
EXPOSE 7443/tcp 7443/udp
ENTRYPOINT ["tini", "--", "agentteam", "server", "--data", "/data"]
