# shellcheck shell=bash
# What the hooks of cargo test and cargo nextest share. It follows hook.sh, with these set:
#   cache  a folder that is kept between the runs of the suite
# shellcheck disable=SC2154,SC2034

# find_subcommand sets at to the place of cargo's subcommand in args.
find_subcommand() {
  for ((at = 0; at < ${#args[@]}; at++)); do
    case ${args[at]} in
    --color | --config | -Z | -C) ((++at)) ;;
    [+-]*) ;;
    *) return ;;
    esac
  done
}

# ask_cargo ARGUMENT... runs another subcommand with the same toolchain and manifest.
ask_cargo() {
  local i toolchain=() manifest=()
  [[ ${args[0]} == +* ]] && toolchain=("${args[0]}")
  for i in "${!args[@]}"; do
    [[ ${args[i]} == --manifest-path ]] && manifest=("${args[@]:i:2}")
    [[ ${args[i]} == --manifest-path=* ]] && manifest=("${args[i]}")
  done
  "${program[@]}" "${toolchain[@]}" "$@" "${manifest[@]}" 2>/dev/null
}

# prepare_cargo sets root to the workspace's folder, and keeps the built dependencies from one run to the next.
#
# cargo goes by the times of files, and those say nothing when revisions are swapped. So all that is kept is dated
# far back. Then cargo builds every crate in the tree again, and no downloaded one, whose times it does not look at.
prepare_cargo() {
  export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false CARGO_TERM_PROGRESS_WHEN=never
  export RUST_TEST_NOCAPTURE=0 INSTA_UPDATE=no
  unset INSTA_FORCE_PASS UPDATE_EXPECT
  root=$(ask_cargo locate-project --workspace --message-format plain) || return 0
  root=${root%/*}
  [[ -e $root/target ]] && return 0
  local kept=$cache/cargo$root/target
  mkdir -p "$kept" && find "$kept" -type f -exec touch -t 200001010000 {} + && ln -s "$kept" "$root/target"
}
