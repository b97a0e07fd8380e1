# Says whether a dump is wanted, before any of it is sent. The arguments are its name and its checksum.
need sha256sum head
# What a node that died has left behind.
find . -maxdepth 1 -name '.put+*' -mtime +1 -exec rm -f {} + 2>/dev/null
if [ -e "$1" ] || [ -L "$1" ]; then
    [ "$(sha256sum <"$1" | cut -d ' ' -f 1)" = "$2" ] ||
        fail "claim $CLAIM has another file called $1; rename yours"
    echo present
    keep_for_a_week "$1"
else
    touch "$PARTIAL" 2>"$WORK/error" || cannot_write
fi
