#!/usr/bin/env bash
# Makes the sample sites' image and the relay's image available. Does nothing when they are there.
# With --tests, also one that holds PostgreSQL, MariaDB, Chromium and its driver, and one that starts PostgreSQL.
#
#   SITEMEND_NO_PULL=1   build the stand-ins without asking a registry first
#   DEBIAN_MIRROR=URL    where the stand-ins' packages come from
set -euo pipefail

readonly PYTHON_STOCK=python:3.12-slim
readonly PYTHON_LOCAL=sitemend-python:local
# crates/sandbox/src/docker/relay.rs looks for these two names.
readonly RELAY_STOCK=alpine/socat:1.8.0.3
readonly RELAY_STAND_IN=sitemend-relay:local

readonly TEST_IMAGE=sitemend-tests:local
readonly POSTGRES_IMAGE=sitemend-postgres:local

root=

say() { printf 'images: %s\n' "$*" >&2; }

has_image() { docker image inspect "$1" >/dev/null 2>&1; }

can_get() {
  has_image "$1" && return
  [[ -z ${SITEMEND_NO_PULL:-} ]] || return 1
  say "pulling $1"
  docker pull --quiet "$1" >/dev/null
}

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

remove_root() {
  # An interrupted debootstrap can leave /proc mounted inside.
  as_root umount "$root/proc" 2>/dev/null || true
  as_root rm -rf --one-file-system "$root"
}

# One Debian tree serves both stand-ins.
bootstrap() {
  [[ -z $root ]] || return 0
  if ! command -v apt-get >/dev/null; then
    say "no image can be pulled, and building stand-ins needs Debian or Ubuntu."
    say "Copy $PYTHON_STOCK and $RELAY_STOCK from another machine with 'docker save' and 'docker load'."
    exit 1
  fi
  if ! PATH=$PATH:/usr/sbin command -v debootstrap >/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq debootstrap debian-archive-keyring >/dev/null
  fi
  say "building stand-ins from Debian packages (a few minutes, once)"
  root=$(mktemp -d /var/tmp/sitemend-image.XXXXXX)
  trap remove_root EXIT
  as_root chmod 755 "$root"
  as_root env PATH="$PATH:/usr/sbin:/sbin" debootstrap --variant=minbase \
    --include=python3,python3-pip,python3-venv,python-is-python3,ca-certificates,netbase,socat,busybox \
    bookworm "$root" "${DEBIAN_MIRROR:-http://deb.debian.org/debian}" >/dev/null
}

build_python() {
  bootstrap
  local bundle=/etc/ssl/certs/ca-certificates.crt
  local host_bundle=${SSL_CERT_FILE:-$bundle}
  # A network that blocks registries often has its own certificate authority and package index.
  [[ ! -f $host_bundle ]] || as_root cp "$host_bundle" "$root$bundle"
  local index=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null || true)}
  if [[ $index == *@* ]]; then
    say "the package index's address holds credentials, so it stays out of the image"
    index=
  fi
  printf '[global]\ncert = %s\nroot-user-action = ignore\ndisable-pip-version-check = true\n%s\n' \
    "$bundle" "${index:+index-url = $index}" | as_root tee "$root/etc/pip.conf" >/dev/null
  # As on the stock image, pip may install into the system.
  as_root rm -f "$root"/usr/lib/python3*/EXTERNALLY-MANAGED
  as_root tar -C "$root" -c --exclude='./var/cache/apt/*' --exclude='./var/lib/apt/lists/*' \
    --exclude='./usr/share/doc/*' --exclude='./usr/share/man/*' --exclude='./usr/share/locale/*' --exclude='./dev/*' . |
    docker import --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
      --change 'ENV LANG=C.UTF-8' --change 'CMD ["python3"]' - "$PYTHON_LOCAL" >/dev/null
}

build_relay() {
  bootstrap
  # shellcheck disable=SC2016 # The script runs inside the Debian tree.
  as_root chroot "$root" /bin/sh -ec '
    mkdir -p /relay/bin /relay/tmp /relay/var/tmp
    chmod 1777 /relay/tmp /relay/var/tmp
    cp /usr/bin/socat /bin/busybox /relay/bin
    for tool in sh cat timeout; do ln -s busybox "/relay/bin/$tool"; done
    ldd /usr/bin/socat /bin/busybox | grep -o "/lib[^ ]*" | sort -u | xargs cp -L --parents -t /relay
    tar -C /relay -c .
    rm -r /relay' |
    docker import --change 'ENV PATH=/bin' --change 'ENTRYPOINT ["socat"]' - "$RELAY_STAND_IN" >/dev/null
}

if ! docker version >/dev/null 2>&1; then
  say "the Docker engine does not answer"
  exit 1
fi

if ! has_image "$PYTHON_LOCAL"; then
  if can_get "$PYTHON_STOCK"; then docker tag "$PYTHON_STOCK" "$PYTHON_LOCAL"; else build_python; fi
  say "$PYTHON_LOCAL is ready"
fi

if ! has_image "$RELAY_STAND_IN" && ! can_get "$RELAY_STOCK"; then
  build_relay
  say "$RELAY_STAND_IN is ready"
fi

if [[ ${1:-} == --tests ]] && ! has_image "$TEST_IMAGE"; then
  say "building $TEST_IMAGE"
  docker build --quiet --tag "$TEST_IMAGE" - >/dev/null <<DOCKERFILE
FROM $PYTHON_LOCAL
RUN mkdir -p /usr/share/man/man1 /usr/share/man/man7 /var/cache/apt/archives/partial && apt-get update -qq \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    postgresql mariadb-server chromium-headless-shell chromium-driver fonts-liberation && apt-get clean
DOCKERFILE
fi

# As the stock image does, it keeps its data in a volume, which sitemend can clone.
if [[ ${1:-} == --tests ]] && ! has_image "$POSTGRES_IMAGE"; then
  docker build --quiet --tag "$POSTGRES_IMAGE" - >/dev/null <<DOCKERFILE
FROM $TEST_IMAGE
RUN install -d -o postgres -m 700 /data
ENV PGDATA=/data
VOLUME /data
STOPSIGNAL SIGINT
CMD ["sh", "-c", "cd /usr/lib/postgresql/*/bin; [ -s /data/PG_VERSION ] || ./initdb --no-sync --auth=trust; exec ./postgres -c fsync=off"]
DOCKERFILE
fi
