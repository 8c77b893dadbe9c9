package bench

import (
	"os"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// BenchmarkInterrupt sends Ctrl-C at ten moments of a run, and reports the longest wait for its end.
func BenchmarkInterrupt(b *testing.B) {
	b.Run("large-tree", func(b *testing.B) {
		p := countProject(b, 200, 30_000)
		base := p.Git("rev-parse", "HEAD")
		p.Replace("count.sh", "grep -o", "grep --only-matching")
		interrupt(b, p, "verify", "--base", base)
	})
	b.Run("suite", func(b *testing.B) {
		l := languages()[0]
		p := l.generate(b)
		base := p.Commit()
		p.Replace(fill(l.codeFile, 0, 0, 0), "n < 0", "n < 1")
		p.Write(fill(l.testFile, 0, 0, 0), p.Read(fill(l.testFile, 0, 0, 0))+fill(l.test, 0, 0, 7))
		interrupt(b, p, "verify", "--base", base)
	})
	for _, l := range languages() {
		b.Run("planting-"+l.name, func(b *testing.B) {
			l.rounds = 1000
			p := l.generate(b)
			interrupt(b, p, "plant", "--max", "8", fill(l.codeFile, 0, 0, 0))
		})
	}
}

func interrupt(b *testing.B, p *testkit.Project, args ...string) {
	b.Helper()
	const moments = 10
	binary, start := testkit.Binary(b), time.Now()
	if out := p.Run(args...); out.Code > 1 { // 1 is a defect that survives
		b.Fatalf("%+v", out)
	}
	whole, worst := time.Since(start), time.Duration(0)
	for b.Loop() {
		for i := range time.Duration(moments) {
			cmd := p.Command(binary, args...)
			if err := cmd.Start(); err != nil {
				b.Fatal(err)
			}
			time.Sleep(whole * (2*i + 1) / (2 * moments))
			sent := time.Now()
			_ = cmd.Process.Signal(os.Interrupt) // it may have ended
			_ = cmd.Wait()
			worst = max(worst, time.Since(sent))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worst.Seconds(), "s-worst")
}
