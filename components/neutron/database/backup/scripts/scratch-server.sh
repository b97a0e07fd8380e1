# A MariaDB that listens only on a socket, with its files in WORK. InnoDB refuses to grow past DATA_MIB.
set -u
folder=$WORK/server
mkdir -p "$folder"
trap 'exit 143' TERM
set -- --no-defaults --datadir="$folder/data" --tmpdir="$folder" --skip-name-resolve --max-allowed-packet=1G \
    --innodb-file-per-table=0 --innodb-undo-tablespaces=0 --innodb-autoextend-increment=4 \
    --innodb-data-file-path="ibdata1:12M:autoextend:max:${DATA_MIB}M" --innodb-log-file-size="${LOG_MIB}M" \
    --innodb-buffer-pool-size=384M --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 --innodb-use-native-aio=0

# Kubernetes would start this container again and again, so the load is told and fails in its place.
give_up() {
    echo "$1" | tee "$folder/reason" >&2
    mv "$folder/reason" "$folder/failed"
    while :; do sleep 1; done
}

for program in mariadbd mariadb-install-db; do
    command -v "$program" >/dev/null || give_up "spec.backup.image has no $program, which a rehearsal needs"
done
[ ! -e "$folder/data" ] || give_up "the scratch MariaDB ended, perhaps for lack of memory; see spec.jobs.resources"
mariadb-install-db "$@" --auth-root-authentication-method=normal --skip-test-db >"$folder/log" 2>&1 ||
    give_up "the scratch MariaDB cannot be set up: $(grep -m 1 ERROR "$folder/log" | cut -c 1-300)"
exec mariadbd "$@" --innodb-fast-shutdown=2 --skip-networking --socket="$folder/socket" --pid-file="$folder/pid"
