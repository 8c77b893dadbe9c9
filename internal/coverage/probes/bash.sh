# shellcheck shell=bash disable=SC2016,SC2053,SC2064,SC2154
# Every bash reads this through BASH_ENV. A DEBUG trap appends "TARGET LINE NAME" to a log for each new command
# of a target, and "?" wherever a line may be missed. NAME is the command's first word, as it is typed.
#
# These are set before it:
#   _earnedpass_targets  the files to measure
#   _earnedpass_log
#   _earnedpass_scratch  the folder of our own scripts

_earnedpass_doubt() { builtin echo '?' >>"$_earnedpass_log"; }

_earnedpass_stop() {
  _earnedpass_doubt
  builtin trap - DEBUG
  builtin set +T
  builtin unset -f _earnedpass_doubt _earnedpass_stop _earnedpass_find _earnedpass_note
}

# _earnedpass_find SOURCE keeps the number of the target that SOURCE is, or "-".
# A relative path may start at any folder that this shell has been in.
_earnedpass_find() {
  local _ep_n _ep_dir _ep_file _ep_found='' _ep_this
  for _ep_dir in "${!_earnedpass_folders[@]}"; do
    _ep_file=$_ep_dir/$1 _ep_this=-
    [[ $1 != /* ]] || _ep_file=$1
    [[ -f $_ep_file ]] || continue
    for _ep_n in "${!_earnedpass_targets[@]}"; do
      [[ ! $_ep_file -ef ${_earnedpass_targets[_ep_n]} ]] || _ep_this=$_ep_n
    done
    [[ ${_ep_found:-$_ep_this} == "$_ep_this" ]] || _ep_this=-
    _ep_found=$_ep_this
  done
  _earnedpass_sources[$PWD:$1]=${_ep_found:--}
  # A file with a target's name may be a copy of it.
  [[ ${_ep_found:--} != - || "${_earnedpass_targets[*]/%//}" != *"/${1##*/}/"* ]] || _earnedpass_doubt
}

# _earnedpass_note LINE SOURCE LAST_ARGUMENT runs before each new command. Its last argument restores $_.
_earnedpass_note() {
  _earnedpass_seen[$1:$2:$BASH_COMMAND]=1 _earnedpass_folders[${PWD:-.}]=1
  [[ $2 != "$_earnedpass_scratch"/* ]] || return 0
  local _ep_name=${BASH_COMMAND:0:20} _ep_words=" $BASH_COMMAND "
  _ep_name=${_ep_name%%[!a-zA-Z_]*}
  # While a script's own trap runs, BASH_COMMAND stays as it was.
  [[ $BASH_COMMAND != "${_earnedpass_last-}" ]] || _ep_name=''
  _earnedpass_last=$BASH_COMMAND
  if [[ $2 ]]; then
    [[ ${_earnedpass_sources[$PWD:$2]-} ]] || _earnedpass_find "$2"
    [[ ${_earnedpass_sources[$PWD:$2]} == - ]] ||
      builtin echo "${_earnedpass_sources[$PWD:$2]} $1 $_ep_name" >>"$_earnedpass_log"
  fi
  case $_ep_words in
  # These may start a script that is not followed.
  *[\ /]env\ -* | *BASH_ENV* | *POSIXLY_CORRECT* | *--posix* | *bash\ -p* | *\ exec\ -c* | *[\ /]sh\ * | \
    *[\ /][adkz]sh\ * | *[\ /]dash\ * | *[\ /]busybox\ * | *\ sudo\ * | *\ docker\ * | *\ podman\ * | *\ make\ * | \
    *[\ /]python* | *\ pytest\ * | *\ node\ * | *\ ruby\ * | *\ perl\ *)
    _earnedpass_doubt
    ;;
  esac
  case $_ep_words in
  # These would show the trap, replace it, or work in another way beside it.
  *\ trap\ *DEBUG* | *\ trap\ *RETURN* | ' trap ' | ' trap -p ' | ' declare -'[fFp]' ' | ' compgen '* | \
    ' set ' | ' set '[-+]'o ' | *BASH_XTRACEFD* | *extdebug* | *functrace*)
    _earnedpass_stop
    ;;
  ' set -- '*) ;;
  ' set '* | ' builtin set '* | ' shopt '*)
    local _ep_visible='*@( [-+]*([a-zA-Z])[vTr]|verbose|$)*'
    if [[ $_ep_words == $_ep_visible ]]; then
      _earnedpass_stop
    elif [[ $_ep_words == *x* ]]; then
      builtin trap "{ $_earnedpass_trap; } 2>/dev/null" DEBUG
    fi
    ;;
  esac
  return 0
}

_earnedpass_trap='[[ ${_earnedpass_seen[$LINENO:${BASH_SOURCE-}:$BASH_COMMAND]-} ]] || '
_earnedpass_trap+='_earnedpass_note "$LINENO" "${BASH_SOURCE-}" "${_-}" 2>/dev/null'

# Whatever else started this shell may start another with a cleared environment.
[[ $$ == "${EARNEDPASS_SHELL-}" || /proc/$PPID/exe -ef /proc/$$/exe ]] || _earnedpass_doubt
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 402)) || [[ $- == *[vTr]* || ${BASH_XTRACEFD-} ]]; then
  _earnedpass_doubt
elif [[ $0 != "$_earnedpass_scratch"/* ]]; then
  declare -gA _earnedpass_seen=() _earnedpass_sources=() _earnedpass_folders=(["$PWD"]=1)
  set -T
  if [[ $- == *x* ]]; then
    trap "{ $_earnedpass_trap; } 2>/dev/null" DEBUG
  else
    trap "$_earnedpass_trap" DEBUG
  fi
fi
