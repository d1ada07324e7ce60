# From the top of the repository: docker build --file deploy/Dockerfile --tag weir .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /src
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /src/build/packages/weir_*.deb /tmp/
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates /tmp/weir_*.deb \
 && rm -rf /var/lib/apt/lists/* /tmp/weir_*.deb \
 && install --directory --owner=10001 --group=10001 --mode=0700 /var/lib/weir
USER 10001:10001
ENV WEIR_STATE_DIR=/var/lib/weir
ENTRYPOINT ["weir"]
CMD ["help"]
