# shellcheck shell=bash
# What every runner's hook is written with. docs/architecture.md says what a hook must leave behind.
#
# A hook starts with these set:
#   work     the work folder
#   program  the words that start the real runner
#   args     its arguments
# shellcheck disable=SC2034,SC2154

# add_to NAME SEPARATOR VALUE puts a value at the front of a variable, unless it is there already.
add_to() {
  [[ ${!1-} == *"$3"* ]] || export "$1=$3${!1:+$2${!1}}"
}

# find_program NAME sets program to the first one on PATH that is not a hook.
find_program() {
  local found
  while IFS= read -r found; do
    if [[ $found != "$work"/* ]]; then
      program=("$found")
      return
    fi
  done < <(type -aP "$1" 2>/dev/null) # an early end of the loop breaks its pipe
  return 1
}

# has FLAG... succeeds if the arguments hold one of the flags, with or without a value.
has() {
  local arg flag
  for arg in "${args[@]}"; do
    for flag; do
      [[ $arg == "$flag" || $arg == "$flag="* ]] && return 0
    done
  done
  return 1
}

# drop FLAG... removes flags. One that is given with a final = also takes the next word, as its value.
drop() {
  local kept=() i flag
  for ((i = 0; i < ${#args[@]}; i++)); do
    for flag; do
      if [[ ${args[i]} == "${flag%=}" || ${args[i]} == "${flag%=}="* ]]; then
        [[ $flag == "${args[i]}=" ]] && ((++i))
        continue 2
      fi
    done
    kept+=("${args[i]}")
  done
  args=("${kept[@]}")
}

# note TEXT puts a sentence in the report.
note() {
  printf '%s\n' "$1" >>"$work/notes"
}

# disarm FLAG... removes the flags that would rewrite expectations in place of checking them.
disarm() {
  local flag
  for flag; do
    has "$flag" && note "\`$flag\` was left out, so that stored expectations are checked and not rewritten."
  done
  drop "$@"
}

# begin RUNNER records a start, and sets run to its folder. What the runner itself starts is not hooked.
begin() {
  local n=1
  until mkdir "$work/runs/$n" 2>/dev/null; do
    [[ -d $work/runs/$n ]] || exit 125
    ((++n))
  done
  run=$work/runs/$n
  printf '%s\n%s\n' "$1" "$(pwd -P)" >"$run/start"
  export EARNEDPASS_IN_RUNNER=1 PATH=${PATH//"$work/bin:"/}
}

# select_with ARGUMENT... adds the arguments that run only some tests. With none, it does nothing.
select_with() {
  (($#)) || return 0
  args+=("$@")
  : >"$run/selected"
}

# finish STATUS records how the runner ended, and ends with 0: the steps after a failure must run too.
finish() {
  echo "$1" >"$run/exit"
  exit 0
}
