# shellcheck shell=bash
# What the wrappers of the C and Rust compilers share. They set here to their own folder, and leave in it:
#   doubt      if something was built that is not measured
#   exported   once the counts have been turned into lines
#   running/   a file for each process that has not written its counts
#   programs/  each program and library that LLVM instrumented, in a folder for each llvm-cov
# shellcheck disable=SC2154

# unmeasured COMMAND... runs a compiler as it was called.
unmeasured() {
  : >"$here/doubt"
  exec "$@"
}

# remember NAME COMMAND... prints what a command printed the first time that it was asked for under this name.
remember() {
  local file=$here/known/${1//\//_}
  if [[ ! -e $file ]]; then
    mkdir -p "$here/known"
    "${@:2}" >"$file.$BASHPID" 2>/dev/null </dev/null
    mv "$file.$BASHPID" "$file"
  fi
  [[ -s $file ]] && printf '%s\n' "$(<"$file")"
}

# find_llvm MAJOR CANDIDATE... prints the first llvm-cov of that version that has its llvm-profdata beside it.
find_llvm() {
  local tool
  while IFS= read -r tool; do
    if [[ $("$tool" --version) == *"version $1."* && -x ${tool%llvm-cov*}llvm-profdata${tool##*llvm-cov} ]]; then
      printf '%s\n' "$tool"
      return
    fi
  done < <(type -aP "${@:2}" "llvm-cov-$1" llvm-cov 2>/dev/null) # an early end of the loop breaks its pipe
}

# build_marker COMPILER compiles running.c, and prints where the object is.
build_marker() {
  local object=$here/running-$BASHPID.o
  mkdir -p "$here/running"
  "$1" -x c -w -fPIC "-DFOLDER=\"$here\"" -c "$here/running.c" -o "$object" && printf '%s\n' "$object"
}

# keep_program LLVM_COV ARGUMENT... keeps what a linker made, since the command may remove or replace it.
keep_program() {
  local folder=$here/programs/${1//\//_} output=a.out previous="" arg kept
  for arg in "${@:2}"; do
    [[ $previous == -o ]] && output=$arg
    [[ $arg == -o?* ]] && output=${arg#-o}
    previous=$arg
  done
  mkdir -p "$folder" && printf '%s\n' "$1" >"$folder/llvm-cov" || return
  kept=$folder/$$-$RANDOM.${EARNEDPASS_EXPORT_AS:-lcov}
  ln "$output" "$kept" 2>/dev/null || cp "$output" "$kept" 2>/dev/null || : >"$here/doubt"
}

# export_llvm writes what ran of the kept programs, each in the format that its name ends with.
export_llvm() {
  local folder tool format program objects target targets=() profiles=("$here"/*.profraw)
  while IFS= read -r target; do targets+=("$target"); done <"$here/targets"
  for folder in "$here"/programs/*/; do
    [[ -d $folder ]] || continue
    tool=$(<"$folder/llvm-cov")
    "${tool%llvm-cov*}llvm-profdata${tool##*llvm-cov}" merge -o "$folder/merged" "${profiles[@]}" || return
    for format in lcov text; do
      objects=()
      for program in "$folder"/*."$format"; do
        # llvm-cov refuses all the programs if one has no coverage in it.
        grep -qa __llvm_covfun "$program" && objects+=(-object "$program")
      done
      ((${#objects[@]})) || continue
      "$tool" export "-format=$format" -instr-profile "$folder/merged" "${objects[@]:1}" "${targets[@]}" \
        >>"$here/lines.$format" || return
    done
  done
  : >"$here/exported"
}
