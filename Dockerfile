FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN bash .github/licenses.sh /THIRD_PARTY_LICENSES
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.release=$VERSION" -o /streamproxy ./cmd/streamproxy

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /streamproxy /src/LICENSE /THIRD_PARTY_LICENSES /
# Listening beyond loopback needs STREAMPROXY_API_KEY. The drain fits within the
# 10 seconds that docker stop waits.
ENV STREAMPROXY_LISTEN=:8080 STREAMPROXY_DRAIN=7s
EXPOSE 8080
ENTRYPOINT ["/streamproxy"]
