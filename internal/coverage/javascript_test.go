package coverage

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// sizeJS says of each line whether it runs when size(1) and empty() are called. It is valid TypeScript too.
const sizeJS = `const less = (n) => n - 3 // missed
const more = (n) => n + 3 // ran
const sign = '😀😀😀😀😀😀😀😀😀😀😀😀' // ran
function unused(n) { return less(n) } // missed
function empty() {
}
function size(n) {
  const inner = () => sign // missed
  if (n < 0) // ran
    return inner() // missed
  if (n > 9) { // ran
    n = unused(n) // missed
  } else {
    n = more(n) // ran
  }
  const none = [].map((x) => x * 2) // ran
  try {
    return n + none.length // ran
  } catch {
    return 0 // missed
  }
}
`

const (
	exportsESM = "export { size, empty }\n"
	exportsCJS = "module.exports = { size, empty }\n"
	callsSize  = "() => { empty(); if (size(1) !== 4) throw new Error('wrong') }"
	importSize = "import { size, empty } from './size.mjs'\n"
	loadsSize  = "const { size, empty } = require('./size.js')\n"
	useSize    = ";(" + callsSize + ")()\n"
)

// nodeRun is a command in a project of its own, and what should be recorded of its one target.
type nodeRun struct {
	script string
	files  map[string]string
	origin string // the test file that reached size
	want   string // "" for every line as marked; "ran" for only those that ran; "nothing"
}

func (run nodeRun) check(t *testing.T, modules string) {
	t.Parallel()
	testkit.Program(t, "node")
	dir := t.TempDir()
	files := map[string]string{"package.json": "{}", "size.js": sizeJS + exportsCJS}
	name := "size.js"
	for _, other := range []string{"size.mjs", "size.ts"} {
		if run.files[other] != "" {
			name = other
			delete(files, "size.js")
		}
	}
	maps.Copy(files, run.files)
	if err := sandbox.Fill(dir, files); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(modules, filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	options := sandbox.Options{Root: dir, Share: []string{"node_modules"}, Environ: testkit.Env(t)}
	target, record, out := measured(t, options, files, name, "PATH=$PWD/node_modules/.bin:$PATH; "+run.script)
	if strings.Contains(out.Stderr, "earnedpass_") {
		t.Fatalf("the probe shows in the output:\n%s", out.Stderr)
	}
	run.compare(t, target, record)
}

func (run nodeRun) compare(t *testing.T, target *codediff.File, record Record) {
	marks := map[string]map[string]State{
		"":        {"ran": Ran, "missed": Missed},
		"ran":     {"ran": Ran, "missed": Unknown},
		"nothing": {"ran": Unknown, "missed": Unknown},
	}[run.want]
	for i, line := range strings.Split(target.Text, "\n") {
		_, mark, _ := strings.Cut(strings.TrimSpace(line), "// ")
		if want, ok := marks[mark]; ok && record.State(target, i+1) != want {
			t.Errorf("%s: the state is %d, not %d", line, record.State(target, i+1), want)
		}
	}
	f := record[target.Path]
	if run.want == "nothing" || f == nil {
		return
	}
	for _, function := range target.Functions {
		got := slices.Collect(maps.Keys(f.Reach[function.Line]))
		var want []Origin
		if slices.Contains([]string{"size", "more", "empty"}, function.Name) {
			want = []Origin{{File: run.origin}}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is reached by %v, not %v", function.Name, got, want)
		}
	}
}

func TestJavaScriptRunners(t *testing.T) {
	modules := filepath.Dir(testkit.Installed(t, "node_modules/vitest"))
	// b.test loads the file and calls nothing.
	tests := func(start, ending string) map[string]string {
		return map[string]string{
			"a.test." + ending: start + "test('a', " + callsSize + ")",
			"b.test." + ending: start + "test('b', () => {})",
		}
	}
	nodeTest := tests(loadsSize+"const test = require('node:test')\n", "js")
	jest := tests(loadsSize+"jest.useFakeTimers(); jest.mock('fs')\n", "js")
	vitest := tests("import { test } from 'vitest'\n"+strings.Replace(importSize, "mjs", "ts", 1), "ts")
	vitest["size.ts"] = strings.ReplaceAll(sizeJS, "(n) {", "(n: number) {") + "type T = number\n" + exportsESM
	ava := map[string]string{"a.test.js": loadsSize + "require('ava')('a', (t) => t.notThrows(" + callsSize + "))"}
	for _, run := range []nodeRun{
		{script: "node --test", files: nodeTest, origin: "a.test.js"},
		{script: "mocha --ui tdd --check-leaks *.test.js", files: tests(loadsSize, "js")},
		{script: "ava", files: ava, origin: "a.test.js"},
		{script: "jest --runInBand --coverage a.test", files: jest, origin: "a.test.js"},
		{
			script: "jest --maxWorkers=2 --coverage --coverageProvider=v8 | grep 'size.js .* 12,20'",
			files:  jest, origin: "a.test.js",
		},
		{script: "vitest run", files: vitest, origin: "a.test.ts"},
		{script: "vitest run --pool=threads", files: vitest, origin: "a.test.ts"},
	} {
		t.Run(run.script, func(t *testing.T) { run.check(t, modules) })
	}
}

func TestJavaScriptProcesses(t *testing.T) {
	modules := filepath.Dir(testkit.Installed(t, "linters/node_modules/typescript"))
	main := func(text string) map[string]string {
		return map[string]string{"main.js": text, "use.js": loadsSize + useSize}
	}
	const (
		children = "const children = require('child_process')\n"
		tsc      = "tsc --noCheck --lib es5 --typeRoots none --target es2017 --module commonjs --outDir dist size.ts "
	)
	built := map[string]string{
		"size.ts": sizeJS + exportsESM, "main.js": strings.Replace(loadsSize, "./", "./dist/", 1) + useSize,
	}
	stale := maps.Clone(built)
	stale["dist/size.js"] = "exports.size = () => 4\nexports.empty = () => {}\n//# sourceMappingURL=size.js.map"
	stale["dist/size.js.map"] = `{"version": 3, "sources": ["../size.ts"], "mappings": "AAAA;AACA"}`
	for name, run := range map[string]nodeRun{
		"a module with a BOM and CRLF": {script: "node main.mjs", files: map[string]string{
			"size.mjs": "\uFEFF" + strings.ReplaceAll(sizeJS+exportsESM, "\n", "\r\n"),
			"main.mjs": importSize + useSize,
		}},
		"a listener of the exit": {
			script: "[[ $(node main.js 2>&1; echo $?) == 3 ]]",
			files: main("process.emit('exit')\n" +
				"process.on('exit', () => { debugger; require('./use.js'); process.exit(3) })"),
		},
		"the command's NODE_OPTIONS": {script: "NODE_OPTIONS=--no-warnings node use.js", files: main("")},
		"a child's NODE_OPTIONS": {script: "node main.js", files: main(children +
			"children.spawn(process.execPath, ['use.js'], { env: { ...process.env, NODE_OPTIONS: '' } })")},
		"Node's own coverage": {
			script: `NODE_V8_COVERAGE=$PWD/v8 node use.js; grep -qE '"more","ranges":[^}]*"count":1' v8/*`,
			files:  main(""),
		},
		"a child with a cleared environment": {want: "ran", script: "node main.js", files: main(children +
			"require('./use.js'); children.execFileSync(process.execPath, ['use.js'], { env: {} })")},
		"a cleared environment": {want: "ran", script: `node use.js; env -i PATH="$PATH" node use.js`, files: main("")},
		"a killed process": {
			want: "ran", script: "node use.js; node main.js || :",
			files: main("require('./use.js'); process.kill(process.pid, 'SIGKILL')"),
		},
		"a copy beside the source": {
			want: "ran", script: "node use.js; cp size.js copy.js; node copy.js", files: main(""),
		},
		"a killed thread": {want: "ran", script: "node use.js; node main.js", files: main(
			"const { isMainThread, parentPort, Worker } = require('worker_threads')\n" +
				"if (isMainThread) new Worker(__filename).on('message', function () { this.terminate() })\n" +
				"else { require('./use.js'); parentPort.postMessage([0]); setInterval(() => {}, 1000) }")},
		"a file that is never loaded": {want: "nothing", script: "node main.js", files: main("")},
		"a build with a map":          {script: tsc + "--sourceMap; node main.js", files: built},
		"a build with no map":         {want: "nothing", script: tsc + "; node main.js", files: built},
		"a stored build":              {want: "nothing", script: "node main.js", files: stale},
	} {
		t.Run(name, func(t *testing.T) { run.check(t, modules) })
	}
}

func FuzzSavedScript(f *testing.F) {
	f.Add(sizeJS, sizeJS, "")
	f.Add("const a = () => 1\nb()", "var a=()=>1;b()", `{"version":3,"sources":["/a.js"],"mappings":"AAAA,IAAM,QACN"}`)
	f.Add("a()", "b()", `{"version":3,"sources":[],"mappings":"ACDD"}`)
	f.Fuzz(func(t *testing.T, source, text, sourceMap string) {
		target := &codediff.File{Code: lang.Read("a.js", source)}
		layout := savedScript{Text: text, Map: []byte(sourceMap)}.layOut(target, "/a.js", true)
		if layout == nil {
			return
		}
		lines, _ := layout.linesRun([]v8Function{{Ranges: []v8Range{{0, len(text) + 1, 0}}, IsBlockCoverage: true}})
		for line, ran := range lines {
			if ran || line < 1 || line > strings.Count(source, "\n")+1 {
				t.Errorf("line %d has run: %t", line, ran)
			}
		}
	})
}
