#!/usr/bin/env bash
# Hands a Claude Code event to earnedpass, which lets the verifier stop only with
# a verdict that a replay of its cases bears out. Only exit 2 blocks.
event=$(cat)

if command -v earnedpass >/dev/null; then
  printf '%s' "$event" | earnedpass hook
  status=$?
  if ((status == 0 || status == 2)); then exit "$status"; fi
fi

# The program is missing or broken. That stops the verifier, and nobody else's work.
readable='"hook_event_name" *: *"[A-Za-z]+"'
verifier='"(sub)?agent_type" *: *"[Vv]erifier"'
if [[ $event =~ $readable && ! $event =~ $verifier && ($event != *'"SubagentStop"'* || $event == *'"agent_type"'*) ]]; then
  exit 0
fi
echo "VERDICT: UNVERIFIED. earnedpass is not on PATH or did not run, so no verdict can be checked. Tell the user to install it, and to run: earnedpass doctor" >&2
exit 2
