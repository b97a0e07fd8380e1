# Each script works in the folder FOLDER, keeps scratch files in WORK, and answers in the file REPORT.
set -u
umask 027
export LC_ALL=C
: "${FORMER_CLOUD:=$CLOUD}"
trap 'exit 143' TERM
: >"$REPORT"

fail() {
    printf 'error|%s\n' "$1" | tee -a "$REPORT" >&2
    exit 1
}

# The last line that a program wrote to its error file, without the user's name.
cause() {
    tail -n 1 "$WORK/error" | sed "s/user '.*'@/user @/" | cut -c 1-400
}

need() {
    for program; do
        command -v "$program" >/dev/null || fail "spec.backup.image has no $program"
    done
}

cannot_write() {
    fail "cannot write to claim $CLAIM as user $(id -u): $(cause)"
}

# Sets written_by, cloud, release, expanded and image from the comments at the top of a dump. One without a format line
# may name this cloud by FORMER_CLOUD, a name that other clouds can have had too.
read_header() {
    header=$(gzip -dc <"$1" 2>/dev/null | head -c 2048 | head -n 6)
    written_by=$(header_field cloud) release=$(header_field release)
    expanded=$(header_field expanded-to) image=$(header_field image)
    cloud=$written_by
    [ "$cloud" != "$FORMER_CLOUD" ] || [ -n "$(header_field format)" ] || cloud=$CLOUD
}

header_field() {
    printf '%s\n' "$header" | sed -n "s/^-- neutron-$1: \([A-Za-z0-9._:@/-]*\)\$/\1/p"
}

# One line about the dump whose header was read last. The second argument is its image, or nothing.
describe() {
    [ "$cloud" = "$CLOUD" ] && other= || other=$cloud
    printf 'dump|%s|%s|%s|%s|%s|%s\n' "$1" "$other" "$release" "$expanded" "$(($(wc -c <"$1")))" "$2"
}

# gzip checks every byte, and mariadb-dump writes its last line only when it has read every table.
is_whole() {
    gzip -t <"$1" 2>/dev/null && gzip -dc <"$1" | tail -n 1 | grep -q '^-- Dump completed'
}

need gzip sed
cd "$FOLDER" 2>/dev/null || fail "claim $CLAIM cannot be read"
