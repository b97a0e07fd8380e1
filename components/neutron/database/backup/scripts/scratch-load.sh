# Loads the newest dump into the scratch server. An SQL error may quote a row, so the report gets only its number.
started=$(date +%s)
echo "step|Load" >>"$REPORT"
need mariadb

sql() {
    mariadb --no-defaults --socket="$WORK/server/socket" --user=root --default-character-set=utf8mb4 \
        --max-allowed-packet=1G --binary-mode --batch --skip-column-names "$@" 2>"$WORK/error"
}

server_runs() {
    [ ! -e "$WORK/server/failed" ] || fail "$(cat "$WORK/server/failed")"
}

find_newest
describe "$DUMP" "" | tee -a "$REPORT"
is_whole "$DUMP" || fail "$DUMP is truncated or damaged"
[ "${release:-$RELEASE}" = "$RELEASE" ] ||
    fail "the newest dump is of $release, and the cloud runs $RELEASE; take another with neutronctl backup"

until sql -e 'SELECT 1' >/dev/null; do
    server_runs
    [ $(($(date +%s) - started)) -lt 900 ] || fail "the scratch MariaDB does not answer: $(cause)"
    sleep 1
done
theirs=$(gzip -dc <"$DUMP" | head -c 4096 | sed -nE 's/^-- Server version[[:space:]]+(5\.5\.5-)?([0-9]+\.[0-9]+).*/\2/p')
ours=$(sql -e 'SELECT VERSION()' | cut -d . -f 1-2)
[ "${theirs:-$ours}" = "$ours" ] ||
    echo "note|The dump is from a server of version $theirs, and spec.backup.image has $ours" >>"$REPORT"

# A new table takes the schema's collation. For a dump that does not name it, that of the networks is the best guess.
collation=$(header_field collation)
[ -n "$collation" ] || collation=$(gzip -dc <"$DUMP" | grep -aE '^(CREATE TABLE |\) ENGINE=)' |
    sed -nE '/^CREATE TABLE `networks`/{n;s/.*COLLATE=([a-z0-9_]+).*/\1/p;}')
if [ -n "$collation" ]; then
    sql -e "SET GLOBAL collation_server = '$collation'" || fail "spec.backup.image lacks the collation $collation"
fi
sql -e 'CREATE DATABASE neutron' || fail "cannot make the scratch schema: $(cause)"

rm -f "$WORK/failed"
if ! { gzip -dc <"$DUMP" || : >"$WORK/failed"; } | sql --loose-skip-print-query-on-error neutron; then
    cut -c 1-500 "$WORK/error" >&2
    error=$(sed -nE 's/^(ERROR [0-9]+( \([0-9A-Z]+\))?( at line [0-9]+)?).*/\1/p' "$WORK/error" | head -n 1)
    if grep -qE '^ERROR (1021 |1114 |1005 .*errno: (28|135) )' "$WORK/error"; then echo "full|" >>"$REPORT"; fi
    case $error in
    "ERROR 2006 "* | "ERROR 2013 "*) sleep 15 && server_runs ;;
    "ERROR 1273 "*) fail "spec.backup.image lacks a collation of the dump: $error" ;;
    esac
    fail "the load failed: $error"
fi
[ ! -e "$WORK/failed" ] || fail "the load failed: $DUMP could not be read to its end"
echo "passed|$(($(date +%s) - started))" >>"$REPORT"
