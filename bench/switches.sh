#!/usr/bin/env bash
# The error on the same later rows, from fits just below and just above a number of labels.
#
#   bench/switches.sh ./mercer LABELS [FLAGS OF FIT...]
set -euo pipefail
mercer=$1 labels=$2
shift 2
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
rows=$((labels + 20100))
"$mercer" simulate --process plant --rows $rows --labels $rows --seed 1 -o "$folder/log.csv"
lines() { sed -n "1p;$1,$2p" "$folder/log.csv"; }
lines $((labels + 102)) $((rows + 1)) >"$folder/later.csv"
for first in 202 2; do
  lines $first $((labels + 101)) >"$folder/train.csv"
  "$mercer" fit "$folder/train.csv" --target purity -o "$folder/model.mercer" "$@" | grep -E 'Model|Nystr'
  "$mercer" score "$folder/model.mercer" "$folder/later.csv" --json | grep rmse
done
