# sitemend with a browser. Build it from the folder that `make release` unpacks to: docker build --tag sitemend FOLDER
ARG BASE=debian:bookworm-slim
FROM $BASE
RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    ca-certificates chromium-driver chromium-headless-shell fonts-liberation git \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home --uid 1000 sitemend \
  && install -d -o sitemend /data
COPY sitemend /usr/local/bin/sitemend
USER 1000
ENV SITEMEND_HOME=/data
WORKDIR /site
ENTRYPOINT ["sitemend"]
