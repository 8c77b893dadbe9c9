package plant_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	configFile = ".earnedpass/config.yml"
	case001    = ".earnedpass/cases/count/001-occurrences-not-lines.yml"
	grepCPatch = `--- a/count.sh
+++ b/count.sh
@@ -2 +2 @@
-grep -o -- "$1" "$2" | awk 'END {print NR}'
+grep -c "$1" "$2"
`
)

// planted runs plant, which must end with the status, and returns what it found.
func planted(t *testing.T, p *testkit.Project, code int, args ...string) *results.Planting {
	t.Helper()
	out := p.Run(append([]string{"plant", "--json"}, args...)...)
	out.Want(t, code)
	var planting results.Planting
	if err := json.Unmarshal([]byte(out.Stdout), &planting); err != nil {
		t.Fatalf("%v:\n%s%s", err, out.Stdout, out.Stderr)
	}
	return &planting
}

// wantDefect fails the test unless the first defect with that change has the status and the catchers.
func wantDefect(t *testing.T, p *results.Planting, change string, status results.DefectStatus, caughtBy ...string) {
	t.Helper()
	at := slices.IndexFunc(p.Defects, func(d results.TestedDefect) bool { return d.Change == change })
	if at < 0 {
		t.Fatalf("no defect %q among %+v", change, p.Defects)
	}
	if d := p.Defects[at]; d.Status != status || !slices.Equal(d.CaughtBy, caughtBy) {
		t.Errorf("%s: got %s by %q (%s), want %s by %q", change, d.Status, d.CaughtBy, d.Note, status, caughtBy)
	}
}

func frozen(run, stdout string) string {
	return fmt.Sprintf("why: It must.\nrun: %q\nexpect:\n  stdout: %q\n", run, stdout)
}

// toolProject has one artifact, "tool", and a case for each pair of a name and a case file.
func toolProject(t testing.TB, file, source, build string, namesAndCases ...string) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, map[string]string{
		file: source, configFile: fmt.Sprintf("artifacts:\n  - name: tool\n    paths: [%s]\n", file),
	})
	if build != "" {
		p.Write(configFile, p.Read(configFile)+fmt.Sprintf("    build: %q\n", build))
	}
	for pair := range slices.Chunk(namesAndCases, 2) {
		p.Write(".earnedpass/cases/tool/"+pair[0]+".yml", pair[1])
	}
	return p
}

// changeLinesWith commits the project without the lines that hold the text, and then puts them back.
func changeLinesWith(p *testkit.Project, file, text string) {
	source := p.Read(file)
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(source)), func(line string) bool {
		return strings.Contains(line, text)
	})
	p.Write(file, strings.Join(lines, ""))
	p.Commit()
	p.Write(file, source)
}
