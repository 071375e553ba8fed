#!/usr/bin/env bash
# Time and peak memory of fits on a simulated plant's log, under a cap of 2 GiB.
#
#   bench/scale.sh ./mercer ROWS LABELS [FLAGS OF FIT...]
#
# The log takes about 85 bytes a row in the temporary folder.
set -euo pipefail
mercer=$1 rows=$2 labels=$3
shift 3
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
"$mercer" simulate --process plant --rows "$rows" --labels "$labels" --seed 1 -o "$folder/log.csv"
/usr/bin/time -f "$rows rows, $labels labels $*: %e s, %M KiB" \
  "$mercer" fit "$folder/log.csv" --target purity --max-memory 2GiB -o "$folder/model.mercer" "$@" | grep -E 'error|Model|Note'
