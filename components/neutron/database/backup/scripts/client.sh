# Runs a MariaDB client on the schema. It reads the password from MYSQL_PWD.
client() {
    program=$1
    shift
    if [ -z "$TLS_MODE" ]; then
        set -- --skip-ssl "$@"
    else
        # A client after MariaDB 10 checks the CA only together with the host's name.
        case $TLS_MODE in
        verify-full) host_check=1 ;;
        verify-ca) mariadb --no-defaults --version | grep -q 'Distrib 10\.' && host_check=0 || host_check=1 ;;
        *) host_check=0 ;;
        esac
        set -- --ssl --ssl-ca="${TLS_FOLDER}ca.crt" --ssl-verify-server-cert=$host_check "$@"
        if [ -e "${TLS_FOLDER}tls.crt" ]; then
            set -- --ssl-cert="${TLS_FOLDER}tls.crt" --ssl-key="${TLS_FOLDER}tls.key" "$@"
        fi
    fi
    "$program" --no-defaults --protocol=tcp --host="$DB_HOST" --port="$DB_PORT" --user="$DB_USER" \
        --default-character-set=utf8mb4 --max-allowed-packet=1G "$@" "$DB_NAME" 2>"$WORK/error"
}

sql() {
    client mariadb --connect-timeout=30 --batch --raw --skip-column-names "$@"
}

# Unless it checks the host's name, the client goes on in plain text where the server offers no TLS.
log_in() {
    cipher=$(sql -e "SHOW SESSION STATUS LIKE 'Ssl_cipher'") || fail "cannot use the database: $(cause)"
    if [ -n "$TLS_MODE" ] && [ -z "$(printf '%s' "$cipher" | cut -f 2)" ]; then
        fail "spec.database.tls is set, but the database offers no TLS"
    fi
}
