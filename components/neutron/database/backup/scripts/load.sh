# Tables go one by one: the schema keeps its grants, and a crash leaves it there.
sql >"$WORK/drop.sql" <<'SQL' || fail "cannot list the tables: $(cause)"
SELECT 'SET foreign_key_checks = 0;';
SELECT CONCAT('DROP ', IF(table_type = 'VIEW', 'VIEW', 'TABLE'), ' `', REPLACE(table_name, '`', '``'), '`;')
FROM information_schema.tables WHERE table_schema = DATABASE();
SQL
sql <"$WORK/drop.sql" || fail "cannot empty the schema: $(cause)"

rm -f "$WORK/failed"
{ gzip -dc <"$DUMP" || : >"$WORK/failed"; } | sql --loose-skip-print-query-on-error || fail "the load failed: $(cause)"
[ ! -e "$WORK/failed" ] || fail "the load failed: $DUMP could not be read to its end"

# A table that a later migration adds takes the schema's collation, and its foreign keys need that of the loaded ones.
collation=$(sql -e "SELECT table_collation FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = 'networks'") || fail "cannot list the tables: $(cause)"
if [ "${collation:-$present}" != "$present" ]; then
    sql -e "ALTER DATABASE COLLATE $collation" || fail "cannot give the schema the dump's collation: $(cause)"
fi
touch "$loaded" 2>"$WORK/error" || cannot_write
