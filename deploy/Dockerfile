# From the repository's root:
#   docker build -f deploy/Dockerfile -t ringward .
#   docker build -f deploy/Dockerfile -t ringward-etcd --target etcd .
FROM --platform=$BUILDPLATFORM golang:1.26 AS source
ENV CGO_ENABLED=0 GOFLAGS=-trimpath
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .

FROM source AS build
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH go build -buildvcs=false -o /out/coordinator \
    -ldflags "-s -w -X github.com/ringward/ringward/internal/cli.release=$VERSION" ./cmd/coordinator
# The release of etcd that go.mod names, and so the one that Ringward is tested with.
RUN --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH go build -buildvcs=false -o /out/etcd -ldflags "-s -w" go.etcd.io/etcd/server/v3
RUN --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH go build -buildvcs=false -modfile=tools/etcd/go.mod -o /out/etcdctl -ldflags "-s -w" go.etcd.io/etcd/etcdctl/v3
RUN mkdir /out/data

FROM scratch AS base
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A new volume takes this directory's owner.
COPY --from=build --chown=65532:65532 /out/data /data
ENV PATH=/usr/local/bin
USER 65532:65532

FROM base AS etcd
COPY --from=build /out/etcd /out/etcdctl /usr/local/bin/
EXPOSE 2379 2380
ENTRYPOINT ["etcd"]

FROM base AS coordinator
COPY --from=build /out/coordinator /usr/local/bin/
# The embedded store's default place, which unlike RINGWARD_DATA_DIR does not exclude RINGWARD_ETCD.
ENV XDG_STATE_HOME=/data
# These addresses need TLS and an access file, or --insecure.
ENV RINGWARD_LISTEN=0.0.0.0:7400 RINGWARD_HTTP=0.0.0.0:7401
EXPOSE 7400 7401
ENTRYPOINT ["coordinator"]
CMD ["serve"]
