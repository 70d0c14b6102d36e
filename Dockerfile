FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /streamproxy ./cmd/streamproxy

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /streamproxy /streamproxy
# Listening beyond loopback needs STREAMPROXY_API_KEY. The drain fits within the
# 10 seconds that docker stop waits.
ENV STREAMPROXY_LISTEN=:8080 STREAMPROXY_DRAIN=7s
EXPOSE 8080
ENTRYPOINT ["/streamproxy"]
