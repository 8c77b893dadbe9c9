package bench

import (
	"os/exec"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func BenchmarkTenTimesTheCases(b *testing.B) {
	few, many := earnedpassRun(b, caseCount, 0), earnedpassRun(b, 10*caseCount, 0)
	race(b, few, many)
	b.ReportMetric(ratio(many.wall, few.wall), "x-time")
	b.ReportMetric(ratio(many.cpu, few.cpu), "x-cpu")
	b.ReportMetric(many.peak, "peak-MB")
}

// BenchmarkOneMoreCase takes the cost of a case from two runs that differ only in their number of cases.
func BenchmarkOneMoreCase(b *testing.B) {
	const few, more, files = 100, 2000, 10_000
	tiny, tinyMore := earnedpassRun(b, few, 0), earnedpassRun(b, few+more, 0)
	large, largeMore := earnedpassRun(b, few, files), earnedpassRun(b, few+more, files)
	race(b, tiny, tinyMore, large, largeMore)
	b.ReportMetric((median(largeMore.wall)-median(large.wall))/(median(tinyMore.wall)-median(tiny.wall)), "x-tiny-tree")
	b.ReportMetric((median(largeMore.cpu)-median(large.cpu))/(median(tinyMore.cpu)-median(tiny.cpu)), "x-tiny-tree-cpu")
	b.ReportMetric(median(large.wall)-median(tiny.wall), "s-for-the-trees")
}

func BenchmarkDocsOnlyChange(b *testing.B) {
	p, binary := countProject(b, 3, 50_000), testkit.Binary(b)
	base := p.Git("rev-parse", "HEAD")
	p.Write("README.md", "A new sentence.\n")
	time.Sleep(time.Second) // git rereads every file that is as new as its index
	p.Commit()
	verify := &contender{prints: "VERDICT: SKIPPED", command: func() *exec.Cmd {
		return p.Command(binary, "verify", "--base", base)
	}}
	status := &contender{command: func() *exec.Cmd { return p.Command("git", "status", "--short") }}
	race(b, verify, status)
	b.ReportMetric(median(verify.wall), "s")
	b.ReportMetric(median(verify.cpu), "s-cpu")
	b.ReportMetric(ratio(verify.wall, status.wall), "x-git-status")
}

// BenchmarkMeasuredCases compares cases that are measured, since their script has changed, with cases that are not.
func BenchmarkMeasuredCases(b *testing.B) {
	p, binary := countProject(b, caseCount, 0), testkit.Binary(b)
	base := p.Git("rev-parse", "HEAD")
	p.Replace("count.sh", "grep -o", "grep --only-matching")
	p.Commit()
	plain := &contender{prints: "VERDICT: PASS", command: func() *exec.Cmd { return p.Command(binary, "verify") }}
	measured := &contender{prints: "VERDICT: PASS", command: func() *exec.Cmd {
		return p.Command(binary, "verify", "--base", base)
	}}
	race(b, plain, measured)
	if p.Results().Execution.Ran != 1 {
		b.Fatal("the changed line was not seen to run")
	}
	b.ReportMetric(ratio(measured.wall, plain.wall), "x-time")
	b.ReportMetric(ratio(measured.cpu, plain.cpu), "x-cpu")
	b.ReportMetric(median(plain.cpu), "s-cpu-plain")
}
