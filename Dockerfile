FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=""
RUN bash scripts/build /earnedpass

FROM node:22-bookworm-slim AS runtime
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git python-is-python3 python3 python3-pytest \
    && rm -rf /var/lib/apt/lists/*

# No USER: the runner needs root here. Cases run under another uid.
FROM runtime
COPY --from=build /earnedpass /usr/local/bin/earnedpass
ENTRYPOINT ["/usr/local/bin/earnedpass"]
CMD ["action"]
