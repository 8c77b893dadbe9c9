#!/usr/bin/env bash
grep -o -F -- "$1" "$2" | awk 'END { print NR }'
