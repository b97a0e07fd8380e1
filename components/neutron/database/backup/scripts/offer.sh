# Names the dump in the argument, or the newest, with its size and checksum.
need sha256sum tail
DUMP=${1:-}
[ -n "$DUMP" ] || find_newest
[ -f "$DUMP" ] || fail "claim $CLAIM has no dump $DUMP"
[ -r "$DUMP" ] || fail "$DUMP cannot be read by user $(id -u)"
echo "$DUMP $(($(wc -c <"$DUMP"))) $(sha256sum <"$DUMP" | cut -d ' ' -f 1)"
