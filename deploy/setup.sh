#!/usr/bin/env bash
# Installs what sitemend needs and the machine lacks: a browser, its driver, Python, a font and the images.
# With --tests, also PHP, Express and an image, which only the tests run.
set -euo pipefail

readonly MODE=${1:-}

say() { printf 'setup: %s\n' "$*" >&2; }

has() {
  local program
  for program; do command -v "$program" >/dev/null && return; done
  return 1
}

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

has_headless_shell() { [[ -n ${SITEMEND_BROWSER:-} ]] || has chromium-headless-shell chrome-headless-shell; }

has_browser() {
  has_headless_shell || has chromium chromium-browser google-chrome google-chrome-stable ||
    [[ -d "/Applications/Google Chrome.app" || -d /Applications/Chromium.app ]]
}

# Ubuntu's browsers are snaps, and Homebrew no longer has a driver. There `sitemend doctor --fetch-browser` gets a pair.
fetches_browser() { [[ $OSTYPE == darwin* ]] || grep -qs '^ID=ubuntu' /etc/os-release; }

# Without a font, text has no size, so links cannot be clicked.
has_font() {
  [[ $OSTYPE == darwin* || -n $(find /usr/share/fonts -name '*.[ot]t[fc]' -print -quit 2>/dev/null) ]]
}

# Debian packages venv apart, and `install` needs it under the local sandbox.
has_python() { python3 -c 'import ensurepip' 2>/dev/null; }

has_php() { [[ $MODE != --tests ]] || has php; }

# The tests use Debian's Express where there is apt, and npm's elsewhere.
has_express() {
  [[ $MODE == --tests ]] || return 0
  if has apt-get; then has node && [[ -d /usr/share/nodejs/express ]]; else has npm; fi
}

apt_offers() { [[ $(apt-cache policy "$1" 2>/dev/null) == *'Candidate: '[0-9]* ]]; }

install_with_apt() {
  local packages=()
  as_root apt-get update -qq || say "some package lists could not be updated"
  if fetches_browser; then
    packages+=(libnss3 libgbm1 libxkbcommon0 libxcomposite1 libxdamage1 libxfixes3 libxrandr2 libatk-adaptor libasound2-dev)
  elif ! has_headless_shell && apt_offers chromium-headless-shell; then
    packages+=(chromium-headless-shell)
  elif ! has_browser; then
    packages+=(chromium)
  fi
  fetches_browser || has chromedriver || packages+=(chromium-driver)
  has_python || packages+=(python3 python3-venv)
  has_font || packages+=(fonts-liberation)
  has_php || packages+=(php-cli)
  has_express || packages+=(nodejs node-express)
  say "installing ${packages[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
}

install_with_brew() {
  has_python || brew install python
  has_php || brew install php
  has_express || brew install node
}

missing() {
  if ! fetches_browser; then
    has_browser || echo "Chromium or Chrome (the headless shell is fastest)"
    has chromedriver || echo "chromedriver, of the browser's version"
  elif has apt-get && ! dpkg -s libnss3 libgbm1 >/dev/null 2>&1; then
    echo "the libraries that Chrome needs, such as libnss3 and libgbm1"
  fi
  has_python || echo "python3 with its venv module"
  has_font || echo "a font, such as Liberation"
  has_php || echo "php"
  has_express || echo "node and npm"
}

if [[ -n $(missing) ]]; then
  if has apt-get && { [[ $EUID -eq 0 ]] || has sudo; }; then
    install_with_apt
  elif [[ $OSTYPE == darwin* ]] && has brew; then
    install_with_brew
  fi
  if [[ -n $(missing) ]]; then
    say "install these with your system's package manager, then run this again:"
    missing | sed 's/^/  - /' >&2
    exit 1
  fi
fi

if docker version >/dev/null 2>&1; then
  "$(dirname "${BASH_SOURCE[0]}")/images.sh" "$MODE"
else
  say "Docker is not installed or not running, so no image was made."
  say "Sites can still run, without isolation, under --sandbox local."
fi
