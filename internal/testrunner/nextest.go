package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

const nextestConfig = ".config/nextest.toml"

// nextestHook is read by cargo's hook. Only a config can ask for a report, and the project's own has the last word.
// So nextest gets a copy of that, with the report in it.
const nextestHook = `[[ ${args[at+1]} == run || ${args[at+1]} == r ]] && ! has --no-run --help -h || return
begin nextest
prepare_cargo
drop --fail-fast --ff --no-fail-fast --nff --max-fail= --color= --status-level= --final-status-level=
drop --failure-output= --success-output=
has --nocapture --no-capture && export NEXTEST_TEST_THREADS=1
drop --nocapture --no-capture
ours=(--no-fail-fast --failure-output=never --success-output=never --final-status-level=none)
if has --config-file; then
  ours+=("--tool-config-file=earnedpass:$work/nextest/default.toml")
elif [[ -f $work/nextest$root/config.toml ]]; then
  ours+=("--config-file=$work/nextest$root/config.toml")
else
  ours+=("--config-file=$work/nextest/default.toml")
fi
if ((${#selection[@]})); then
  drop -E= --filterset= --filter-expr=
  ours+=(--status-level=fail "${selection[@]}")
  : >"$run/selected"
else
  ours+=(--status-level=skip)
fi
find_subcommand
ask_cargo metadata --no-deps --format-version 1 >"$run/report"
"${program[@]}" "${args[@]:0:at+2}" "${ours[@]}" "${args[@]:at+2}" 2>&1 | tee -a "$run/report"
status=${PIPESTATUS[0]}
[[ -f $work/nextest.xml ]] && cat "$work/nextest.xml" >>"$run/report" && rm "$work/nextest.xml"
finish "$status"`

var nextestClosingLine = regexp.MustCompile(`^Summary \[.*\] (\d+)(?:/\d+)? tests? run:.* (\d+) skipped$`)

// nextest is cargo nextest, which runs each test in a process of its own, and no doctest.
type nextest struct{ rust }

func (nextest) Traits() Traits {
	traits := rustTraits()
	traits.Name, traits.Format, traits.Programs = "nextest", testreport.Nextest, []string{"nextest"}
	traits.Tally = Tally{Line: nextestClosingLine}
	return traits
}

func usesNextest(files *Files, dir string) bool { return files.Has(path.Join(dir, nextestConfig)) }

func (nextest) Detect(files *Files) []Project {
	projects := slices.DeleteFunc(cargoProjects(files), func(p Project) bool { return !usesNextest(files, p.Dir) })
	for i, p := range projects {
		projects[i].Run = strings.Replace(p.Run, "cargo test", "cargo nextest run", 1)
		if slices.ContainsFunc(files.Below(p.Dir), func(name string) bool {
			crate, _ := nearest(files.crates(), name)
			return isRust(name) && cargoRoot(files, crate) == p.Dir && hasDoctest(files, name)
		}) {
			projects[i].Run += " && " + p.Run + " --doc"
		}
	}
	return projects
}

func (nextest) Install(files *Files, dir string) []Step {
	install := Step{Uses: "taiki-e/install-action@v2", With: []string{"tool: cargo-nextest"}}
	return append(cargo{}.Install(files, dir), install)
}

func (nextest) Starts(call Call) bool {
	words := cargoSubcommand(call)
	runs := len(words) > 1 && words[0] == "nextest" && (words[1] == "run" || words[1] == "r")
	return runs && !call.has("--no-run")
}

func (nextest) Hook(r Request) Hook {
	report, known := path.Join(r.WorkDir, "nextest.xml"), NewFiles(r.Files)
	files := map[string]string{
		"nextest.sh":           bashArray("selection", nextestFilter(r.Selection.Only)) + nextestHook,
		"nextest/default.toml": withNextestReport("", report),
	}
	for _, name := range r.Files.Select(func(name string) bool { return strings.HasSuffix(name, nextestConfig) }) {
		root := r.absolute(strings.TrimSuffix(name, nextestConfig))
		files[path.Join("nextest", root, "config.toml")] = withNextestReport(known.text(name), report)
	}
	return Hook{Files: files}
}

// withNextestReport returns a config in which every profile writes the report, with what passing tests print.
func withNextestReport(text, report string) string {
	settings := make(map[string]any)
	if toml.Unmarshal([]byte(text), &settings) != nil {
		return text // nextest will say what is wrong
	}
	profiles := tableIn(settings, "profile")
	tableIn(profiles, "default")
	for name := range profiles {
		profile := tableIn(profiles, name)
		profile["junit"] = map[string]any{"path": report, "store-success-output": true, "store-failure-output": true}
		overrides, _ := profile["overrides"].([]any)
		for _, override := range overrides {
			table, _ := override.(map[string]any)
			delete(table, "junit")
		}
	}
	data, _ := toml.Marshal(settings) // it holds only what was read as TOML
	return string(data)
}

// tableIn returns the table under a key, and makes it if there is none.
func tableIn(outer map[string]any, key string) map[string]any {
	table, ok := outer[key].(map[string]any)
	if !ok {
		table = make(map[string]any)
		outer[key] = table
	}
	return table
}

func nextestFilter(tests []*Test) []string {
	if len(tests) == 0 {
		return nil
	}
	escape := strings.NewReplacer(`\`, `\\`, ")", `\)`, ",", `\,`)
	names := Distinct(tests, func(t *Test) string { return "test(=" + escape.Replace(t.Name) + ")" })
	return []string{"-E", strings.Join(names, "|")}
}

func (nextest) Replay(_ *Suite, call Call, t *Test) string {
	if t == nil || call.has("--", "-E", "--filterset", "--filter-expr") {
		return call.String()
	}
	return call.with(nextestFilter([]*Test{t})...).String()
}
