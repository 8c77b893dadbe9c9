package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/plan"
)

func TestWhatTheBasesCaseIsGiven(t *testing.T) {
	const none = "no base case"
	folders := files{"in/a.txt": "a", "in/sub/b.txt": "b", "other/a.txt": "x"}
	linked := folders.with(files{"cur": linkTo + "in"})
	for name, tc := range map[string]struct {
		run         string
		base, edits files
		want        string // the files that it brings, then those that it takes away
	}{
		"a new file under a glob":    {"x in/*.txt", folders, files{"in/new.txt": ""}, "[] [in/new.txt]"},
		"new code under a glob":      {"x in/*", folders, files{"in/new.sh": ""}, none},
		"old code that is data":      {"x in/*", files{"in/a.sh": ""}, files{"in/a.sh": "new"}, "[in/a.sh] []"},
		"a new folder":               {"x out", nil, files{"out/a.txt": ""}, none},
		"a retargeted link":          {"x cur/*.txt", linked, files{"cur": linkTo + "other"}, "[cur/a.txt] [cur]"},
		"a link to a folder of code": {"x cur/*", files{"cur": linkTo + "src"}, files{"cur": linkTo + "lib"}, none},
		"a file where a folder was": {
			"x in/sub/b.txt", folders, files{"in/sub/b.txt": gone, "in/sub": ""}, "[in/sub/b.txt] [in/sub]",
		},
		"a case behind a link": {
			"x", files{toolCase: linkTo + "../../../real.yml", "real.yml": caseRunning("x")},
			files{"real.yml": caseRunning("y")}, "[] []",
		},
		"the artifact's own data": {"x src/t.txt", files{"src/t.txt": ""}, files{"src/t.txt": "new"}, none},
		"watched data, and not source": {
			"x lib/t.txt", files{"lib/t.txt": ""}, files{"lib/t.txt": "new"}, "[lib/t.txt] []",
		},
	} {
		got, base := none, tool().with(files{toolCase: caseRunning(tc.run)}).with(tc.base)
		for _, job := range build(t, base, tc.edits).Artifacts[0].Jobs {
			if job.FromBase {
				got = fmt.Sprint(slices.Sorted(maps.Keys(job.Case.Files)), slices.Compact(job.Case.Absent))
			}
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestACaseThatCannotBeWrittenIsRefused(t *testing.T) {
	c := changeOf(tool(), files{toolCase: caseRunning("x") + "files: {tool.sh/below: x}"})
	if _, err := plan.Build(c, plan.Options{}); err == nil || !strings.Contains(err.Error(), toolCase) {
		t.Errorf("got %v", err)
	}
}
