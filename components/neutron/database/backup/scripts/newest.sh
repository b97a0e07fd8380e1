# Sets DUMP to this cloud's newest dump, by the time in its name, and reads its header.
find_newest() {
    for DUMP in $(printf '%s\n' *_????????T??????Z.sql.gz | sed -nE 's/^[A-Za-z0-9._-]*_([0-9]{8}T[0-9]{6}Z)\.sql\.gz$/\1 &/p' |
        sort -r | cut -d ' ' -f 2); do
        [ -f "$DUMP" ] || continue
        [ -r "$DUMP" ] || { case $DUMP in "$CLOUD"_*) fail "$DUMP cannot be read by user $(id -u)" ;; esac; continue; }
        read_header "./$DUMP"
        [ "$cloud" != "$CLOUD" ] || return 0
        # An older one must not stand in for it unnoticed.
        case $cloud/$DUMP in "/$CLOUD"_????????T??????Z.sql.gz) fail "$DUMP is truncated or damaged" ;; esac
    done
    fail "claim $CLAIM has no dump of this cloud; take one with neutronctl backup"
}

