package testrunner

import (
	"fmt"
	"strings"
)

// goKeep stands in for each test binary, through go test's -exec. It keeps the binary, and how go would start it.
const goKeep = `#!/usr/bin/env bash
kept=$(mktemp -d "${0%/*}/kept.XXXXXX")
cp "$1" "$kept/" || exit
binary=("$kept/${1##*/}" "${@:2}") package=$(go list -e)
{ export -p; declare -p binary package; printf 'cd %q\n' "$PWD"; } >"$kept/start.sh"
`

// goServe builds the test binaries once, and runs them for each request. It ends if they do not build.
const goServe = `[[ ${args[0]} == test ]] && ! has -c -list || return
has -exec -run --run -args -bench -fuzz -C && exit 1
begin go
disarm -update --update
drop -json --json -failfast -cover -coverprofile= -covermode= -coverpkg=
if ((${#packages[@]})) && [[ $PWD == "$module" ]] && has ./...; then
  drop ./...
  args+=("${packages[@]}")
fi
"${program[@]}" test -json -count=1 -vet=off -gcflags=-e -exec="'$work/keep'" "${args[@]:1}" || exit
convert=$("${program[@]}" tool -n test2json) || exit
: >"$work/ready"
echo
while read -r request; do
  . "$request/request.sh"
  status=0
  for kept in "$work"/kept.*; do
    (
      . "$kept/start.sh"
      [[ ! $folders || $folders == *"[$PWD]"* ]] || exit 0
      echo "$switch" >"${binary[0]}.switch"
      exec "$convert" -t -p "$package" "${binary[@]}" -test.failfast "${selection[@]}"
    ) </dev/null >>"$request/runs/1/report" 2>&1 || { status=1; break; }
  done
  echo "$status" >"$request/runs/1/exit"
  echo
done <"$work/requests"`

func (goTest) ask(r Request) map[string]string {
	selection, packages := goSelection(r.Suite, r.Selection.Only)
	for i, flag := range selection {
		selection[i] = "-test." + strings.TrimPrefix(flag, "-")
	}
	var folders string
	if packages != nil {
		folders = strings.Join(Distinct(r.Selection.Only, func(t *Test) string {
			return "[" + r.absolute(t.Folder) + "]"
		}), "")
	}
	return map[string]string{"request.sh": bashArray("selection", selection) +
		bashArray("folders", []string{folders}) + fmt.Sprintf("switch=%d\n", r.Switch)}
}
