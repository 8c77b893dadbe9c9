#!/usr/bin/env bash
grep -o -- "$1" "$2" | awk 'END {print NR}'
