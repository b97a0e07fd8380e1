# Keeps the claim mounted while neutronctl copies a dump through `exec`.
trap 'rm -f "$FOLDER/$PARTIAL"; exit 0' TERM
while :; do sleep 1; done
