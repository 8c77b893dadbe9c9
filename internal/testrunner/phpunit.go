package testrunner

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// phpunitHook also stands in front of php, through which vendor/bin/phpunit starts.
// No flag turns a settings file's stopOnFailure off, so such a file is replaced by a copy without it.
const phpunitHook = `if [[ ${program[0]} == */php ]]; then
  while [[ ${args[0]} == -[dc]?* || ${args[0]} == -[dcn] ]]; do
    [[ ${args[0]} == -[dc] ]] && words=2 || words=1
    program+=("${args[@]:0:words}") args=("${args[@]:words}")
  done
  linter=$work/packages/${args[0]##*/}
  [[ -f $linter && ! -s $linter ]] && exit 0
  [[ ${args[0]##*/} =~ ^(simple-)?phpunit([-0-9.]*phar)?$ ]] || return
  program+=("${args[0]}") args=("${args[@]:1}")
fi
has --version --help -h --list-tests --list-tests-xml --list-groups --list-suites --list-test-files \
  --check-version --atleast-version --migrate-configuration --generate-configuration --warm-coverage-cache && return
begin phpunit
unset PHP_BINARY
drop --log-junit= --stop-on-{defect,error,failure,warning,risky,skipped,incomplete,deprecation,notice}
settings=.
[[ " ${args[*]} " =~ \ (-c|--configuration)[\ =]([^ ]+) ]] && settings=${BASH_REMATCH[2]}
for name in phpunit.xml phpunit.dist.xml phpunit.xml.dist; do
  [[ -f $settings/$name ]] && settings=$settings/$name
done
copy=
if ! has --no-configuration && grep -qsE "stopOn[A-Za-z]+ *= *.(true|1)" "$settings"; then
  copy=$settings.earnedpass
  sed -E "s/stopOn[A-Za-z]+ *= *.(true|1).//g" "$settings" >"$copy"
  drop -c= --configuration=
  args=(--configuration "$copy" "${args[@]}")
fi
if ((${#selection[@]})) && ! has --filter; then
  args=("${selection[@]}" "${args[@]}")
  : >"$run/selected"
fi
"${program[@]}" --log-junit "$run/report" "${args[@]}"
status=$?
[[ $copy ]] && rm -f "$copy"
finish $status`

const dataSet = " with data set "

var phpNotInstalled = regexp.MustCompile(`vendor/bin/phpunit: No such file or directory|env: .php.: No such file|` +
	`Could not open input file: \S*phpunit\S*|PHPUnit requires .*|This version of PHPUnit (requires|is supported).*|` +
	`Composer detected issues in your platform.*`)

var phpunitClosingLine = regexp.MustCompile(`^(?:OK \((\d+) tests?|Tests: (\d+)), `)

type phpunit struct{ defaults }

func (phpunit) Traits() Traits {
	return Traits{
		Name: "phpunit", Language: lang.PHP, Format: config.JUnit, Programs: []string{"phpunit", "composer", "php"},
		IsHarness: func(name string) bool {
			return isPHPUnitSettings(name) || path.Base(name) == "composer.json"
		},
		IsManifest:     func(name string) bool { return path.Base(name) == "composer.lock" },
		Settings:       composerSettings,
		HoldsOnlyTests: func([]string) bool { return true },
		NotInstalled:   phpNotInstalled,
		SharesProcess:  true,
		Tally:          Tally{Line: phpunitClosingLine},
	}
}

func isPHPUnitSettings(name string) bool {
	return hasAnyPrefix(path.Base(name), "phpunit.xml", "phpunit.dist.xml")
}

// Detect trusts Composer's test script first, and then PHPUnit's settings file or dependency.
func (phpunit) Detect(files *Files) []Project {
	var projects []Project
	folders := files.foldersHolding("composer.json", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
	for _, dir := range slices.DeleteFunc(slices.Sorted(maps.Keys(folders)), isFixture) {
		p, manifest := Project{Dir: dir, Run: "phpunit"}, composerIn(files, dir)
		isRequired := manifest.RequireDev["phpunit/phpunit"] != "" || manifest.Require["phpunit/phpunit"] != ""
		if isRequired || len(manifest.RequireDev) > 0 {
			p.Run = path.Join(manifest.binDir(), "phpunit")
		}
		hasSettings := slices.ContainsFunc(files.Below(dir), func(name string) bool {
			return path.Dir(name) == dir && isPHPUnitSettings(name)
		})
		tests := slices.IndexFunc(files.Below(dir), lang.PHP.IsTestModule)
		switch {
		case len(manifest.Scripts["test"]) > 0:
			p.Run = "composer test"
			p.followCommand(files)
			if firstRunner(p.calls()) == nil {
				p.Name = "composer"
			}
		case tests < 0 || !hasSettings && !isRequired:
			continue
		case !hasSettings:
			folder, _, _ := strings.Cut(below(dir, files.Below(dir)[tests]), "/")
			p.Run += " " + quoteAll([]string{folder})[0]
		}
		projects = append(projects, p)
	}
	return withoutPartsOfRoot(files, projects)
}

func (phpunit) Install(files *Files, dir string) []Step { return composerSteps(files, dir) }

func (phpunit) Starts(call Call) bool {
	return slices.Contains([]string{"phpunit", "phpunit.phar", "simple-phpunit"}, call.program())
}

// Hook sets PHP_BINARY, which is what a Composer script's @php starts.
func (phpunit) Hook(r Request) Hook {
	return Hook{
		Programs:    []string{"php", "phpunit"},
		Script:      bashArray("selection", phpunitFilter(r.Selection.Only)) + phpunitHook,
		Environment: `[[ ! -e $work/bin/php ]] || export PHP_BINARY=$work/bin/php`,
	}
}

// phpunitFilter picks the tests' methods with all their data sets, whose names differ between PHPUnit's versions.
func phpunitFilter(tests []*Test) []string {
	if len(tests) == 0 || slices.ContainsFunc(tests, func(t *Test) bool { return path.Ext(t.Path) != ".php" }) {
		return nil
	}
	methods := Distinct(tests, func(t *Test) string {
		return regexp.QuoteMeta(t.Unit[strings.LastIndex(t.Unit, `\`)+1:] + "::" + t.Title)
	})
	return []string{"--filter", `/\b(` + strings.Join(methods, "|") + `)\b/`}
}

func (phpunit) Replay(s *Suite, call Call, t *Test) string {
	if t == nil || call.has("--filter") {
		return s.Run
	}
	if call.Words[0] == "phpunit" && strings.HasPrefix(s.Run, "composer ") { // only Composer has it on PATH
		call.Before = append(slices.Clone(call.Before), "composer", "exec", "--")
	}
	return call.with(phpunitFilter([]*Test{t})...).String()
}

func (phpunit) Identify(_ *Result, t *Test) bool {
	t.Unit = strings.ReplaceAll(t.Unit, ".", `\`)
	t.Title, _, _ = strings.Cut(t.Name, dataSet)
	if path.Ext(t.Path) == ".phpt" {
		t.Unit, t.Name = "", t.Path
	}
	t.nameWithin(t.Unit)
	t.Family, _, _ = strings.Cut(t.ID, dataSet)
	// A failure's first line is the test's name.
	if _, reason, found := strings.Cut(t.Detail, "\n"); found && strings.Contains(t.Message, "::"+t.Title) {
		t.Message = testreport.FirstLine(reason)
	}
	return true
}

func (phpunit) Audit(r *Result, start Start) { r.takeCrash(start) }

// MissingDependency finds the autoloader that `composer install` would have written.
func (phpunit) MissingDependency(_ *Source, cause Fault) string {
	if missingAutoloader.MatchString(cause.Detail) {
		return "vendor/autoload.php"
	}
	return phpNotInstalled.FindString(cause.Detail)
}
