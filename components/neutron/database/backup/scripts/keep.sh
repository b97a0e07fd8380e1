# Otherwise the next backup could prune an old dump before anyone has restored it.
keep_for_a_week() {
    (echo $(($(date +%s) + 7 * 24 * 3600)) >".$1.put") 2>"$WORK/error" || cannot_write
}

