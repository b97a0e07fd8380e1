need mariadb mariadb-dump
log_in
tables=$(sql -e 'SHOW TABLES') || fail "cannot list the tables: $(cause)"
if [ -z "$tables" ]; then
    echo "The schema is empty, so there is nothing to dump."
    exit 0
fi

collation=$(sql -e 'SELECT @@collation_database') || fail "cannot use the database: $(cause)"

# What a killed run left behind. Runs of one cloud do not overlap.
rm -f ".$CLOUD+"*.partial
while stamp=$(date -u +%Y%m%dT%H%M%SZ) && name=${CLOUD}_$stamp.sql.gz && [ -e "$name" ]; do sleep 1; done
partial=.$CLOUD+$stamp.partial
trap 'rm -f "$partial"' EXIT

rm -f "$WORK/failed"
{
    printf '%s\n' "-- neutron-cloud: $CLOUD" "-- neutron-release: $RELEASE" \
        "-- neutron-expanded-to: $EXPANDED_TO" "-- neutron-image: $IMAGE" "-- neutron-format: 2" \
        "-- neutron-collation: $collation"
    client mariadb-dump --single-transaction --quick --hex-blob --no-tablespaces --skip-add-locks || : >"$WORK/failed"
} | (gzip >"$partial" && sync "$partial") 2>"$WORK/write-error" || {
    mv "$WORK/write-error" "$WORK/error"
    cannot_write
}
[ ! -e "$WORK/failed" ] || fail "the dump failed: $(cause)"
is_whole "$partial" || fail "the dump on claim $CLAIM is incomplete when it is read back"
mv "$partial" "$name" 2>"$WORK/error" || cannot_write
read_header "$name"
describe "$name" "$image" | tee -a "$REPORT"

# Without KEEP nothing is pruned. The new dump stays whatever the clocks of earlier runs said.
[ -n "$KEEP" ] || exit 0
kept=1
for old in $(printf '%s\n' "$CLOUD"_????????T??????Z.sql.gz | sort -r); do
    [ "$old" != "$name" ] && [ -f "$old" ] && read_header "$old" && [ "$written_by" = "$CLOUD" ] || continue
    # One that was put here is left alone until the time in its note.
    if [ "$(cat ".$old.put" 2>/dev/null)" -gt "$(date +%s)" ] 2>/dev/null; then continue; fi
    kept=$((kept + 1))
    case " $PROTECTED " in *" $old "*) continue ;; esac
    if [ "$kept" -gt "$KEEP" ] && rm -f "$old" ".$old.put"; then echo "Pruned $old"; fi
done
exit 0
