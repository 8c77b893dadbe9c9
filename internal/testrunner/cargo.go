package testrunner

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// cargoHook reads the text that stable Rust prints. The formats for programs need RUSTC_BOOTSTRAP,
// which would also let the project compile unstable features.
const cargoHook = `. "$work/cargo.sh"
find_subcommand
[[ ${args[at]} == nextest ]] && { . "$work/nextest.sh"; return; }
[[ ${args[at]} == test || ${args[at]} == t ]] && ! has --no-run --list --help -h || return
begin cargo
prepare_cargo
drop -q --quiet -v -vv --verbose --color= --message-format= --no-fail-fast --fail-fast
drop --format= --nocapture --no-capture --show-output
find_subcommand
if ((${#selection[@]})); then
  drop --exact
  has -- || args+=(--)
  select_with "${selection[@]}"
fi
ours=(--no-fail-fast --message-format=json-render-diagnostics)
"${program[@]}" "${args[@]:0:at+1}" "${ours[@]}" "${args[@]:at+1}" 2>&1 | tee "$run/report" | grep -av '^{"reason":'
finish "${PIPESTATUS[0]}"`

var (
	rustNotInstalled = regexp.MustCompile("rustup could not choose a version.*|toolchain '.*' is not installed|" +
		"no such (sub)?command: `nextest`|linker `.*` not found|.*requires rustc \\d.*|" +
		".*target may not be installed|The system library `.*` required by crate .* was not found")
	cargoCannotFetch = regexp.MustCompile(`.*(Could(n't| not) resolve (host|proxy)|Could(n't| not) connect to server|` +
		`failed to download|--offline was specified|using offline mode|you are in the offline mode).*`)
	rustPanicPlace = regexp.MustCompile(`(?m)^thread '.* panicked at (?:'.*', )?(.+?):(\d+):(\d+):?$`)
)

var cargoClosingLine = regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored`)

// rust is what cargo test and cargo nextest have in common.
type rust struct{ defaults }

// cargo is cargo test.
type cargo struct{ rust }

func rustTraits() Traits {
	return Traits{
		Language: lang.Rust, IsHarness: isCargoHarness, Settings: cargoSettings, IsManifest: isCargoManifest,
		NotInstalled: rustNotInstalled, StaysInTree: true,
	}
}

func (cargo) Traits() Traits {
	traits := rustTraits()
	traits.Name, traits.Format, traits.Programs = "cargo", testreport.Cargo, []string{"cargo"}
	traits.Tally = Tally{Line: cargoClosingLine}
	return traits
}

func (cargo) Detect(files *Files) []Project {
	return slices.DeleteFunc(cargoProjects(files), func(p Project) bool { return usesNextest(files, p.Dir) })
}

func (cargo) Install(files *Files, dir string) []Step {
	// The action reads rust-toolchain.toml at the root, and caches. Its own RUSTFLAGS would fail on any warning.
	setup := Step{Uses: "actions-rust-lang/setup-rust-toolchain@v1", With: []string{
		`rustflags: ""`,
		"components: llvm-tools-preview", // to measure which lines ran
	}}
	setup.Files = map[string]string{"rust-src-dir": dir}
	fetch := Step{Run: "cargo fetch", Dir: dir}
	if files.Has(path.Join(dir, "Cargo.lock")) {
		fetch.Run += " --locked"
	}
	return []Step{setup, fetch}
}

// cargoSubcommand returns the words of a call of cargo from its subcommand on, or a single "".
func cargoSubcommand(call Call) []string {
	for i := 1; i < len(call.Words) && call.program() == "cargo"; i++ {
		if slices.Contains([]string{"--color", "--config", "-Z", "-C"}, call.Words[i]) {
			i++
		} else if !hasAnyPrefix(call.Words[i], "+", "-") {
			return call.Words[i:]
		}
	}
	return []string{""}
}

func (cargo) Starts(call Call) bool {
	subcommand := cargoSubcommand(call)[0]
	return (subcommand == "test" || subcommand == "t") && !call.has("--no-run", "--list")
}

func (cargo) Hook(r Request) Hook {
	return Hook{
		Programs: []string{"cargo"}, Files: map[string]string{"cargo.sh": probe("cargo.sh")},
		Script: "cache=" + shell.Quote(r.CacheDir) + "\n" +
			bashArray("selection", libtestFilters(r.Selection.Only)) + cargoHook,
	}
}

// libtestFilters returns the arguments after -- that run at least these tests.
func libtestFilters(tests []*Test) []string {
	if len(tests) == 0 {
		return nil
	}
	// rustdoc splits a filter at its spaces, so a doctest can be picked only by its file.
	filters := Distinct(tests, func(t *Test) string {
		if t.Doctest {
			return path.Base(t.File)
		}
		return t.Name
	})
	if slices.ContainsFunc(tests, func(t *Test) bool { return t.Name == testreport.WholeTarget }) {
		return nil
	}
	if slices.ContainsFunc(tests, func(t *Test) bool { return t.Doctest }) {
		return filters
	}
	return append([]string{"--exact"}, filters...)
}

func (cargo) Replay(_ *Suite, call Call, t *Test) string {
	if !call.has("--no-fail-fast") {
		at := len(call.Words) - len(cargoSubcommand(call)) + 1
		call.Words = slices.Insert(slices.Clone(call.Words), at, "--no-fail-fast")
	}
	if t == nil || t.Name == testreport.WholeTarget {
		return call.String()
	}
	if !call.has("--") {
		call = call.with("--")
	}
	return call.withoutReporting("--exact").with(libtestFilters([]*Test{t})...).String()
}

// Identify names a test by its target's first file and its path in the crate, as in src/lib.rs::tests::adds.
func (rust) Identify(r *Result, t *Test) bool {
	if t.Group == "" && t.File != "" {
		t.Doctest, t.Unit = true, within(r.suite.Dir, cmp.Or(t.Path, t.File))
		t.Title = cmp.Or(t.Name, "(top)")
		t.ID = t.Unit + "::" + t.Title + " (doctest)"
		t.Family = t.ID
		t.Assertion = t.Assertion && !strings.Contains(t.Detail, "Couldn't compile the test")
		return true
	}
	if t.Name == testreport.WholeTarget && t.Passed() && !hasOwnHarness(r.Files, t.Path) {
		r.Incomplete = t.Unit + " ended before it listed its tests"
		return false
	}
	names := strings.Split(t.Name, "::")
	t.Title = names[len(names)-1]
	t.nameWithin(t.Unit)
	file, function, rest := findRustTest(r.Files, t.Path, names)
	t.Path = file
	if function.Keyword == "fn" {
		t.Title, t.Line = function.Name, lineAt(r.text(file), function.NameAt)
		// A macro such as rstest makes a module of the function, with a test for each case.
		t.Family = t.Unit + "::" + strings.Join(names[:len(names)-len(rest)], "::")
	}
	t.Assertion = t.Assertion && !panickedInCode(r.Source, t)
	return true
}

// findRustTest follows a test's path from its crate's first file. It returns the last file and item
// that it reaches, and the names that are left.
func findRustTest(files *Files, file string, names []string) (string, lang.RustItem, []string) {
	item, dir := files.rust(file), path.Dir(file)
	for i, name := range names {
		name = strings.TrimPrefix(name, "r#")
		module, isModule := item.Find("mod", name)
		if function, ok := findRustFunction(item, name); ok && (!isModule || i == len(names)-1) {
			return file, function, names[i+1:]
		}
		item, dir = module, path.Join(dir, name)
		if !isModule {
			break
		}
		if module.HasItems {
			continue
		}
		homes := []string{dir + ".rs", dir + "/mod.rs"}
		if module.File != "" {
			homes = []string{path.Join(path.Dir(file), module.File)}
			dir = path.Dir(homes[0])
		}
		at := slices.IndexFunc(homes, files.Has)
		if at < 0 {
			break
		}
		file, item = homes[at], files.rust(homes[at])
	}
	return file, lang.RustItem{}, nil
}

// findRustFunction also looks in the calls of macros, such as proptest!.
func findRustFunction(module lang.RustItem, name string) (lang.RustItem, bool) {
	function, found := module.Find("fn", name)
	for _, item := range module.Items {
		if !found && strings.HasSuffix(item.Name, "!") {
			function, found = findRustFunction(item, name)
		}
	}
	return function, found && function.IsTest
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

// offsetOf returns where a line starts.
func offsetOf(lines []string, line int) int {
	offset := 0
	for _, text := range lines[:min(max(line-1, 0), len(lines))] {
		offset += len(text) + 1
	}
	return offset
}

// panickedInCode reports whether a test failed by a panic in the code that it tests, or in the standard library.
func panickedInCode(src *Source, t *Test) bool {
	match := rustPanicPlace.FindStringSubmatch(t.Detail)
	if match == nil || strings.Contains(t.Detail, "note: panic did not contain expected string") {
		return false
	}
	file := src.resolve(match[1])
	if file == "" || !src.MayMixTests(file) {
		return strings.HasPrefix(match[1], "/rustc/")
	}
	line, _ := strconv.Atoi(match[2])
	column, _ := strconv.Atoi(match[3])
	// A test that a macro makes is not seen as one, and so its own checks are known by their words.
	isOwnCheck := t.Line == 0 && strings.HasPrefix(t.Message, "assertion")
	return !isOwnCheck && !src.rust(file).InTests(offsetOf(src.Lines(file), line)+column-1)
}

// raised goes by the place of the panic, which is the only frame that Rust prints.
func (rust) raised(src *Source, t *Test) (Raised, bool) {
	match := rustPanicPlace.FindStringSubmatch(t.Detail)
	if match == nil || t.Doctest {
		return Raised{}, false
	}
	raised := Raised{File: src.resolve(match[1]), InCode: panickedInCode(src, t)}
	if raised.File != "" {
		raised.Line, _ = strconv.Atoi(match[2])
	}
	return raised, true
}

func (rust) MissingDependency(_ *Source, cause Fault) string {
	if !strings.HasPrefix(cause.Message, "does not build") {
		return ""
	}
	return cmp.Or(rustNotInstalled.FindString(cause.Detail), cargoCannotFetch.FindString(cause.Detail))
}

// Restore puts the test back in its module.
func (rust) Restore(r *Restoration, t *Test) bool {
	if t.Doctest {
		return r.restoreRustDoctest(t)
	}
	offset, found := rustTestAt(r.base.rust(t.Path), r.base.text(t.Path), t)
	isGoneWithItsCode := !r.head.Has(t.Path) && r.base.MayMixTests(t.Path)
	if !found || isGoneWithItsCode {
		return false
	}
	r.homes[t.Family] = t.Path
	r.texts[t.Path] = lang.WithRustTest(r.text(t.Path), r.base.text(t.Path), offset)
	return true
}

// Rehouse puts an inline test of a deleted file into the head's file that took over its code, which it returns.
// That is the one of the candidates with the most of its functions. It returns "" if there is none.
func (r *Restoration) Rehouse(t *Test, candidates []string) (home string) {
	most := 0
	for _, name := range candidates {
		taken := 0
		for function, d := range r.base.Declared(t.Path) {
			if !d.IsTest && r.head.Declared(name)[function].Line > 0 && r.base.Declared(name)[function].Line == 0 {
				taken++
			}
		}
		if taken > most && r.head.MayMixTests(name) {
			home, most = name, taken
		}
	}
	offset, found := rustTestAt(r.base.rust(t.Path), r.base.text(t.Path), t)
	if home == "" || !found {
		return ""
	}
	r.texts[home] = lang.WithRustTest(r.text(home), r.base.text(t.Path), offset)
	return home
}

// rustTestAt returns the offset of a test's name in its file.
func rustTestAt(item lang.RustItem, text string, t *Test) (int, bool) {
	if item.IsTest && item.Name == t.Title && lineAt(text, item.NameAt) == t.Line {
		return item.NameAt, true
	}
	for _, inner := range item.Items {
		if offset, found := rustTestAt(inner, text, t); found {
			return offset, true
		}
	}
	return 0, false
}

// blames reports whether the compiler complains of a line in a restored test.
func (rust) blames(r *Restoration, t *Test, cause Fault) bool {
	text := r.text(t.Path)
	var isBlamed func(item lang.RustItem) bool
	isBlamed = func(item lang.RustItem) bool {
		if !item.IsTest || item.Name != t.Title {
			return slices.ContainsFunc(item.Items, isBlamed)
		}
		return slices.ContainsFunc(place.FindAllStringSubmatch(cause.Detail, -1), func(match []string) bool {
			line, _ := strconv.Atoi(match[2])
			isWithin := lineAt(text, item.Start) <= line && line <= lineAt(text, item.End)
			return isWithin && strings.HasSuffix(t.Path, match[1])
		})
	}
	return isBlamed(lang.ParseRust(text))
}
