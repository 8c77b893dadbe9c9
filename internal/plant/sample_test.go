package plant_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/plant"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// dispatcher is a change that adds a tool with n commands. Each has 4 defects and
// 2 cases, which stand at its boundary if sharp says so.
func dispatcher(t testing.TB, n int, sharp func(command int) bool) *testkit.Project {
	source, files := "#!/usr/bin/env bash\ncase $1 in\n", []string{}
	for i := range n {
		name, limit, margin := fmt.Sprintf("%c%cx", 'a'+i, 'z'-i), 10*(i+1), 3
		if sharp(i) {
			margin = 0
		}
		source += fmt.Sprintf("%s)\n  if [ \"$2\" -ge %d ]; then echo high; fi ;; # new\n", name, limit)
		files = append(files,
			fmt.Sprintf("%03d", 2*i), frozen(fmt.Sprintf("./tool.sh %s %d", name, limit-1-margin), ""),
			fmt.Sprintf("%03d", 2*i+1), frozen(fmt.Sprintf("./tool.sh %s %d", name, limit+margin), "high"))
	}
	p := toolProject(t, "tool.sh", source+"esac\n", "", files...)
	changeLinesWith(p, "tool.sh", "# new")
	return p
}

func configure(p *testkit.Project, settings string) {
	p.Write(configFile, p.Read(configFile)+settings+"\n")
	p.Git("commit", "-q", "-m", "settings", configFile)
}

func verify(t testing.TB, p *testkit.Project, shard *results.Shard) *results.Results {
	return pipeline.Verify(t.Context(), workspace.Options{Root: p.Dir, Base: "HEAD", Shard: shard, Environ: p.Env},
		pipeline.Options{Plant: true})
}

func outcomes(r *results.Results) (all []string) {
	for _, d := range r.Defects {
		all = append(all, d.ID+" "+string(d.Status))
	}
	slices.Sort(all)
	return all
}

func TestSampleWarnsOnceForALine(t *testing.T) {
	t.Parallel()
	p := dispatcher(t, 2, func(i int) bool { return i == 0 })
	r := verify(t, p, nil)
	notes := report.Annotations(r)
	if r.Verdict != results.Pass || len(r.Defects) != 8 || strings.Count(fmt.Sprint(outcomes(r)), "SURVIVED") != 3 ||
		len(notes) != 1 {
		t.Fatalf("%s with %q and %+v", r.Verdict, outcomes(r), notes)
	}
	a := notes[0]
	if a.ID != "defect-survived:tool.sh:6" || a.Line != 6 || a.Level != report.LevelWarning ||
		!strings.Contains(a.Message, "\n+  if [") {
		t.Errorf("got %+v", a)
	}
	configure(p, "rules: {defect-survived: block}")
	if r := verify(t, p, nil); r.Verdict != results.Fail {
		t.Errorf("under a blocking rule: %s", r.Verdict)
	}
	p.Run("accept", "defect-survived:tool.sh:6", "--why", "The limit is rough.").Want(t, 0)
	if r := verify(t, p, nil); r.Verdict != results.Pass {
		t.Errorf("once accepted: %s", r.Verdict)
	}
}

func TestSampleIsCappedSpreadAndTheSameInShards(t *testing.T) {
	t.Parallel()
	p := dispatcher(t, 6, func(int) bool { return false })
	if r := verify(t, p, nil); len(r.Defects) != 20 {
		t.Errorf("%d of 24 defects by default", len(r.Defects))
	}
	configure(p, "plant: {max_defects: 6}")
	whole := verify(t, p, nil)
	lines := slices.CompactFunc(slices.Clone(whole.Defects), func(a, b results.Defect) bool { return a.Line == b.Line })
	if len(lines) != 6 {
		t.Errorf("not one on each line: %q", outcomes(whole))
	}
	merged := verdict.Merge([]*results.Results{
		verify(t, p, &results.Shard{Index: 1, Count: 2}), verify(t, p, &results.Shard{Index: 2, Count: 2}),
	})
	if !slices.Equal(outcomes(merged), outcomes(whole)) || len(merged.Findings) != len(whole.Findings) {
		t.Errorf("shards gave %q, and one run %q", outcomes(merged), outcomes(whole))
	}
}

func TestSampleIsLeftOut(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testkit.Project){
		"when off":           func(p *testkit.Project) { configure(p, "plant: off") },
		"when a case failed": func(p *testkit.Project) { p.Replace("tool.sh", "high", "low") },
	} {
		p := dispatcher(t, 1, func(int) bool { return false })
		prepare(p)
		if r := verify(t, p, nil); len(r.Defects)+r.Untried > 0 || len(r.Cases) != 2 {
			t.Errorf("%s: %d rows and the defects %q", name, len(r.Cases), outcomes(r))
		}
	}
}

func TestSampleSaysWhatItHadNoTimeFor(t *testing.T) {
	t.Parallel()
	p := dispatcher(t, 1, func(int) bool { return false })
	configure(p, "plant: {budget: 1ns}")
	r := verify(t, p, nil)
	if r.Verdict != results.Pass || len(r.Defects) != 0 || r.Untried != 4 ||
		!strings.Contains(report.Markdown(r, report.MarkdownOptions{}), "plant.budget") {
		t.Errorf("%s with %q and %d untried", r.Verdict, outcomes(r), r.Untried)
	}
}

// BenchmarkFirstCatch times 100 defects against 50 cases, with every pair run as
// plant does, and then as the Action does. Both use every core. 6 defects survive.
func BenchmarkFirstCatch(b *testing.B) {
	p := dispatcher(b, 25, func(i int) bool { return i%12 != 5 })
	configure(p, "plant: {max_defects: 100, budget: 1h}")
	var everyPair, firstCatch time.Duration
	for b.Loop() {
		start := time.Now()
		all, err := plant.Run(b.Context(), workspace.Options{Root: p.Dir, Base: "HEAD", Environ: p.Env},
			plant.Options{})
		if err != nil {
			b.Fatal(err)
		}
		everyPair += time.Since(start)
		start = time.Now()
		r := verify(b, p, nil)
		firstCatch += time.Since(start)
		if len(all.Defects) != 100 || len(all.Checks) != 50 || strings.Count(fmt.Sprint(outcomes(r)), "CAUGHT") != 94 {
			b.Fatalf("%d defects against %d cases: %q", len(all.Defects), len(all.Checks), outcomes(r))
		}
	}
	b.ReportMetric(everyPair.Seconds()/float64(b.N), "every-pair-s")
	b.ReportMetric(firstCatch.Seconds()/float64(b.N), "first-catch-s")
	b.ReportMetric(float64(firstCatch)/float64(everyPair), "ratio")
}
