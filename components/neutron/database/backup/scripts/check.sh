# With REQUEST, this is a restore's check. The claim remembers which were loaded, so that none is loaded twice even
# when the cluster has forgotten.
loaded=.$CLOUD+$REQUEST.restored
if [ -n "$REQUEST" ] && { [ -e "$loaded" ] || [ -e ".$FORMER_CLOUD+$REQUEST.restored" ]; }; then already_loaded; fi
[ -f "$DUMP" ] || fail "claim $CLAIM has no dump $DUMP"
[ -r "$DUMP" ] || fail "$DUMP cannot be read by user $(id -u)"
is_whole "$DUMP" || fail "$DUMP is truncated or damaged"
read_header "$DUMP"
[ -n "$cloud" ] || fail "$DUMP was not written by a backup of this operator"
[ "$cloud" = "$OF_CLOUD" ] || [ "$written_by" = "$OF_CLOUD" ] ||
    fail "$DUMP is a dump of another cloud: of $cloud, and not of $OF_CLOUD"
describe "$DUMP" "$image" | tee -a "$REPORT"
if [ -n "$REQUEST" ]; then
    [ -z "$release" ] || [ "$release" = "$RELEASE" ] || exit 1
    [ -z "$image" ] || [ "${image##*[:@]}" = "${IMAGE##*[:@]}" ] || exit 1
    need mariadb
    log_in
    { echo >"$loaded.partial" && rm "$loaded.partial"; } 2>"$WORK/error" || cannot_write
    # No line of data begins like a column or like the end of a table.
    gzip -dc <"$DUMP" | grep -aE '^(CREATE TABLE |  `|\) ENGINE=)' >"$WORK/definitions"
    for each in $(grep -aoE 'COLLATE[= ][a-z0-9_]+' "$WORK/definitions" | cut -c 9- | sort -u); do
        sql -e "SET collation_connection = '$each'" || fail "$DUMP needs the collation $each on the server: $(cause)"
    done
    # The load has to change the schema's default if the dump has another. Setting the present one tests the right to.
    present=$(sql -e 'SELECT @@collation_database') || fail "cannot use the database: $(cause)"
    if ! sed -n '/^CREATE TABLE `networks`/,/^) /p' "$WORK/definitions" | grep -aqE "^\) .*COLLATE=${present}[ ;]"; then
        sql -e "ALTER DATABASE COLLATE $present" || fail "cannot give the schema the dump's collation: $(cause)"
    fi
fi
