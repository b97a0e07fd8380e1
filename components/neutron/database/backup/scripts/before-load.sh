already_loaded() {
    echo "$DUMP has been loaded already."
    exit 0
}
