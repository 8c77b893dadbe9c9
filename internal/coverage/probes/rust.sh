#!/usr/bin/env bash
# Adds coverage to the crates of a workspace. Its name says what it stands in front of: rustc, rustdoc, or the
# linker cc. As tools, it succeeds if coverage can be read (check), or turns the counts into lines (export).
here=${0%/*}
# shellcheck source=/dev/null
. "$here/native.sh"

# find_reader RUSTC prints the llvm-cov that reads that compiler's counts, if there is one.
find_reader() {
  [[ $("$1" -vV) =~ host:\ ([^[:space:]]+).*LLVM\ version:\ ([0-9]+) ]] &&
    find_llvm "${BASH_REMATCH[2]}" "$("$1" --print sysroot)/lib/rustlib/${BASH_REMATCH[1]}/bin/llvm-cov"
}

# measured RUSTC COMMAND... runs rustc or rustdoc with coverage.
measured() {
  local rustc=$1 arg
  shift
  for arg; do
    case $arg in
    --print* | -vV) exec "$@" ;;
    --target | --target=* | *linker=* | *instrument-coverage* | -Cprofile-* | profile-*) unmeasured "$@" ;;
    esac
  done
  EARNEDPASS_LLVM_COV=$(remember "reader$rustc${RUSTUP_TOOLCHAIN-}" find_reader "$rustc") || unmeasured "$@"
  export EARNEDPASS_LLVM_COV
  exec "$@" -Cinstrument-coverage "-Clinker=$here/cc"
}

case ${0##*/}/${1-} in
tools/check) remember "readerrustc${RUSTUP_TOOLCHAIN-}" find_reader rustc ;;
tools/export) export_llvm ;;
rustc/*) measured "$1" "$@" ;;
rustdoc/*)
  # A doctest holds its own copy of each generic function. Without the standard library's debug data, it is small.
  export EARNEDPASS_EXPORT_AS=text # llvm-cov's name for its JSON, which has each function apart
  [[ " $* " == *" --test "* ]] && measured rustc rustdoc "$@" -Cstrip=debuginfo
  exec rustdoc "$@"
  ;;
cc/*)
  marker=$(remember marker build_marker cc) || unmeasured cc "$@"
  cc "$marker" "$@" || exit
  keep_program "$EARNEDPASS_LLVM_COV" "$@"
  ;;
esac
