#!/usr/bin/env bash
# Stands in front of each C and C++ compiler, from a link in bin/, and adds coverage to what it builds.
# Under its own name, it makes those links (install) or turns the counts into lines (export).
here=${0%/*}
here=${here%/bin}
# shellcheck source=/dev/null
. "$here/native.sh"
PATH=${PATH//"$here/bin:"/}

install_links() {
  local folder folders program
  mkdir "$here/bin" || return
  IFS=: read -ra folders <<<"$PATH"
  shopt -s nullglob
  for folder in "${folders[@]}"; do
    for program in "$folder"/{cc,c++,gcc,g++,clang,clang++}{,-[0-9][0-9]}; do
      [[ -x $program && ! -L $here/bin/${program##*/} ]] && ln -s ../compiler "$here/bin/${program##*/}"
    done
  done
}

export_gcov() {
  local unit
  for unit in "$here"/units/*/; do
    grep -alFf "$here/names" "$unit"*.gcno | while IFS= read -r notes; do
      "$(<"$unit/gcov")" --json-format --stdout "$notes" >>"$here/lines.json" || : >"$here/doubt"
    done
  done
}

# find_reader prints the program that reads this compiler's counts, if there is one.
find_reader() {
  local macros major tool
  macros=$("$compiler" -x c -dM -E /dev/null)
  if [[ $macros =~ __clang_major__\ ([0-9]+) ]]; then
    find_llvm "${BASH_REMATCH[1]}" "$("$compiler" -print-prog-name=llvm-cov)"
  elif [[ $macros =~ __GNUC__\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 11)); then # for -dumpdir
    major=${BASH_REMATCH[1]}
    while IFS= read -r tool; do
      [[ $("$tool" --version) =~ \)\ $major\. ]] && printf '%s\n' "$tool" && return
    done < <(type -aP "gcov-$major" gcov 2>/dev/null) # an early end of the loop breaks its pipe
  fi
}

if [[ $0 == "$here/compiler" ]]; then
  case $1 in
  install) install_links ;;
  export) export_gcov; export_llvm ;;
  esac
  exit 0
fi

compiler=$(type -P "${0##*/}") || exit 127
compiles="" links=1 names_output="" lists_headers=""
for arg; do
  case $arg in
  # Queries, and the trial builds of CMake and autoconf.
  -E | -M | -MM | -fsyntax-only | -\#\#\# | --version | -dump*version | -dumpmachine | -print-* | --print-* | \
    *CMakeC*CompilerId.* | *cmTC_* | conftest.*) exec "$compiler" "$@" ;;
  # The project measures for itself, builds for another system, or has Go keep the object in its cache.
  --coverage | -fprofile-* | -ffreestanding | -nostdlib | -m32 | --target* | -target | -S | -r | -dumpdir | \
    -save-temps* | */go-build[0-9]*) unmeasured "$compiler" "$@" ;;
  -c) links="" ;;
  -o* | -MF*) names_output=1 ;;
  -MD | -MMD) lists_headers=1 ;;
  -x* | @* | *.c | *.cc | *.cpp | *.cxx | *.c++ | *.C) compiles=1 ;;
  esac
done
[[ $compiles || $links && -d $here/known && ($names_output || " $* " == *".o "*) ]] || exec "$compiler" "$@"
# A dependency's objects may be kept for later runs, which link without coverage.
[[ ! ${CARGO_MANIFEST_DIR-} || $CARGO_MANIFEST_DIR/ == "$(<"$here/tree")"/* ]] || exec "$compiler" "$@"
[[ $lists_headers && ! $names_output ]] && unmeasured "$compiler" "$@" # -dumpdir would move the list
reader=$(remember "reader$compiler" find_reader) || unmeasured "$compiler" "$@"

ours=()
if [[ $links ]]; then
  marker=$(remember "marker$compiler" build_marker "$compiler") || unmeasured "$compiler" "$@"
  ours=("$marker")
fi
if [[ $reader == *llvm-cov* ]]; then
  "$compiler" "${ours[@]}" "$@" "-fprofile-instr-generate=$here/%4m.profraw" -fcoverage-mapping \
    -Wno-unused-command-line-argument || exit
  [[ ! $links ]] || keep_program "$reader" "$@"
  exit 0
fi
# Each call gets a folder of its own, where no later build or clean-up touches its counts.
unit=$here/units/$$-$RANDOM
mkdir -p "$unit" && printf '%s\n' "$reader" >"$unit/gcov"
exec "$compiler" "${ours[@]}" "$@" --coverage -fno-early-inlining -dumpdir "$unit/"
