# shellcheck shell=bash
# Maven's hook. tree and selection are set before it.
# shellcheck disable=SC2154

reaches_failsafe() { has integration-test verify install deploy; }

# A call that only builds is left alone.
has test surefire:test package || reaches_failsafe || return
has test || [[ ! " ${args[*]} " =~ (skipTests|maven\.test\.skip)(=true)?\  ]] || return

begin maven
drop -ff --fail-fast -fn --fail-never -q --quiet
args+=(--batch-mode --fail-at-end -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0)
# A pom's own argLine would replace ours, but the options for a debugger are always added to the tests' JVM.
if [[ -f ${EARNEDPASS_COVERAGE-}/java/agent ]] && maven=$(realpath "${program[0]}") &&
  agent=$(bash "$EARNEDPASS_COVERAGE/java/agent" "${JAVA_HOME-}" "${maven%/*}/../lib"); then
  args+=("-Dmaven."{surefire,failsafe}".debug=\"$agent\"")
fi
# Surefire would take an integration test that is selected for one of its own.
[[ " ${args[*]}" =~ \ (-D)?test= ]] || reaches_failsafe || select_with "${selection[@]}"
"${program[@]}" "${args[@]}" 2>&1 | tee "$run/log"
status=${PIPESTATUS[0]}
sed $'s/\e\\[[0-9;]*m//g' "$run/log" |
  grep -aE '\[(ERROR|FATAL)\]|\[INFO\] (Scanning for projects|BUILD )' | tail -n 500 >"$run/errors"

# The report is every file that this start wrote, each with its place. Copied resources and nested builds are not ours.
{
  echo '<testsuites>'
  while IFS= read -r -d '' file; do
    place=$(sed 's/&/\&amp;/g; s/</\&lt;/g; s/"/\&quot;/g' <<<"${file#./}")
    printf '<testsuite file="%s">' "$place"
    cat "$tree/$file"
    echo '</testsuite>'
  done < <(cd "$tree" && find . -type f -name 'TEST-*.xml' -newer "$run/start" \
    ! -path '*/target/*classes/*' ! -path '*/target/*/target/*' -print0 | sort -z)
  echo '</testsuites>'
} >"$run/report"
finish "$status"
