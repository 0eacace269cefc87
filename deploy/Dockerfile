# One image for every role. Build it from the repository's root:
#   docker build --file deploy/Dockerfile --tag dmo-service:0.1.0 .
FROM python:3.11-slim-bookworm

# Ray leaves orphans behind, so process 1 must reap them.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/*

# No virtual environment: KubeRay runs `ray` from a shell whose PATH may not be this image's.
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source

RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp dmo \
    && install --directory --owner dmo --group dmo --mode 700 /var/lib/dmo

# Only /tmp, /dev/shm and the data folder are written to, so the root file system can be read-only.
# With this host, `dmo serve` refuses to start until it has a token and TLS.
ENV HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/numba \
    DMO_DATA=/var/lib/dmo \
    DMO_HOST=0.0.0.0

USER 10001:10001
WORKDIR /var/lib/dmo
EXPOSE 50051 8050
ENTRYPOINT ["tini", "--", "dmo"]
CMD ["serve"]
