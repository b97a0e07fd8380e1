: >"$WORK/own"
: >"$WORK/others"
for name in *.sql.gz; do
    case $name in *[!A-Za-z0-9._-]*) continue ;; esac
    [ -f "$name" ] && read_header "./$name" && [ -n "$cloud" ] || continue
    [ "$cloud" = "$CLOUD" ] && list=own || list=others
    describe "$name" "" >>"$WORK/$list"
done
# This cloud's go by their time, under either of its names. Those that were renamed come last.
newest_first() {
    sed -E 's/^dump\|[^|]*_([0-9]{8}T[0-9]{6}Z)\.sql\.gz\|.*/\1 &/; t; s/^/0 /' "$1" | sort -r | cut -d ' ' -f 2-
}
{ newest_first "$WORK/own" && sort -r "$WORK/others"; } | tee "$WORK/all"

# Kubernetes keeps 4096 bytes of a report. The last line of the cut is incomplete, or the empty one added here.
{ cat "$WORK/all" && echo; } | head -c 4000 | sed '$d' >>"$REPORT"
echo "total|$(($(wc -l <"$WORK/all")))" >>"$REPORT"
