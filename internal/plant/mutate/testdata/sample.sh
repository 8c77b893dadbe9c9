#!/usr/bin/env bash
set -euo pipefail
# QUIET a comment: [ 1 -ge 2 ] && true
limit=10
if [ "$1" -ge 18 ] && ! [[ -z $2 || $2 == x ]]; then
  echo "QUIET 1 + 2 >= 3" 'QUIET -n 4'
  exit 1
fi
for ((i = 0; i < limit; i++)); do total=$((total + i)); done
grep -oF -- "$1" -x | sort --unique | head -n 5
cat <<END | tr a b
QUIET [ 1 -lt 2 ]
END
test ! -f "$3" || return 0
