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
  printf '%s' "$MAIL_SINK" >/tmp/mail.sh
fi

# A pod is sent one line, with the file for its site's mail and the ports on which to take that.
open_mail_sink() {
  # shellcheck disable=SC3045 # BusyBox has it.
  read -r -t 86400 file ports || return 0
  for port in $ports; do
    socat -d -d "TCP4-LISTEN:$port,bind=127.0.0.1,fork,nodelay" "EXEC:sh /tmp/mail.sh $file,nofork" &
  done
}

exec 3<&0
socat "$@" &
relay=$!
{ [ -n "${DOOR:-}" ] || open_mail_sink <&3; timeout 86400 cat <&3 >/dev/null || true; kill -s KILL "$relay"; } &
wait "$relay"
