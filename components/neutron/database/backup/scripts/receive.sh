# Stores its input as a dump. The arguments are its name, checksum and size: Kubernetes 1.29 cannot end an input.
trap 'rm -f "$PARTIAL"' EXIT
(head -c "$3" >"$PARTIAL" && sync "$PARTIAL") 2>"$WORK/error" || cannot_write
[ "$(sha256sum <"$PARTIAL" | cut -d ' ' -f 1)" = "$2" ] || fail "$1 did not arrive as it was sent; nothing is stored"
keep_for_a_week "$1"
mv -n "$PARTIAL" "$1" 2>"$WORK/error" || [ -e "$1" ] || cannot_write
[ ! -e "$PARTIAL" ] || fail "claim $CLAIM has another file called $1; rename yours"
