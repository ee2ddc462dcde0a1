#!/bin/sh
# Takes one SMTP connection on standard input and output, and appends its mails to the file $1.
# Each keeps SMTP's own framing: a leading dot is doubled, and a line with one dot ends it.
say() { printf '%s\r\n' "$@"; }
cr=$(printf '\r')
say '220 sitemend'
while IFS= read -r line; do
  line=${line%"$cr"}
  case $line in
    [Ee][Hh][Ll][Oo]*) say 250-sitemend 250-8BITMIME 250-SMTPUTF8 '250 AUTH PLAIN' ;;
    [Aa][Uu][Tt][Hh]\ *\ *) say '235 OK' ;;
    [Aa][Uu][Tt][Hh]*) say '334 ' && read -r line && say '235 OK' ;;
    [Mm][Aa][Ii][Ll]*) to='' && say '250 OK' ;;
    [Rr][Cc][Pp][Tt]*) line=${line#*<} && to="$to ${line%%>*}" && say '250 OK' ;;
    [Dd][Aa][Tt][Aa])
      say '354 Go on'
      mail=$(
        printf 'Envelope-To:%s\n' "$to"
        while IFS= read -r line && [ "$line" != ".$cr" ]; do printf '%s\n' "${line%"$cr"}"; done
      )
      printf '%s\n.\n' "$mail" >>"$1"
      say '250 OK'
      ;;
    [Ss][Tt][Aa][Rr][Tt]*) say '454 No TLS' ;;
    [Qq][Uu][Ii][Tt]) say '221 Bye' && exit ;;
    *) say '250 OK' ;;
  esac
done
