#!/bin/sh
# The main process of a door or a pod: runs socat with the given arguments until standard input closes.
# That input is sitemend's connection to the engine, so it closes however sitemend dies. A day is the limit, in case a
# remote engine never notices.
set -eu

# A connection to the door begins with a line that holds a pod's key, which is the name of the pod's socket.
if [ -n "${DOOR:-}" ]; then
  cat >/tmp/route.sh <<'ROUTE'
read -r -t 10 key || exit
case $key in
  ping) echo pong ;;
  '' | *[!0-9a-f]*) ;;
  *) exec socat FD:0,shut-down "UNIX-CONNECT:/tmp/$key" ;;
esac
ROUTE
fi

exec 3<&0
socat "$@" &
relay=$!
{ timeout 86400 cat <&3 >/dev/null || true; kill -s KILL "$relay"; } &
wait "$relay"
