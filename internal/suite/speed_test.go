package suite_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// BenchmarkVerify reports verify's time as a multiple of one plain run of the same suite,
// which has 40 tests of 50 ms beside its two quick ones.
func BenchmarkVerify(b *testing.B) {
	const wait = "() => new Promise((done) => setTimeout(done, 50)))\n"
	for _, r := range []struct{ runner, plain, code, file, start, test string }{
		{
			"go", "go test -count=1 ./...", "abs.go", "slow_test.go", "package m\nimport (\"testing\"; \"time\")\n",
			"func TestSlow%d(*testing.T) { time.Sleep(50 * time.Millisecond) }\n",
		},
		{
			"pytest", "pytest", "src/measure/__init__.py", "tests/test_slow.py", "import time\n",
			"def test_slow_%d():\n    time.sleep(0.05)\n",
		},
		{
			"node", "node --test", "size.js", "slow.test.js", "const { test } = require('node:test')\n",
			"test('slow %d', " + wait,
		},
		{"jest", "node_modules/.bin/jest", "size.js", "slow.test.js", "", "test('slow %d', " + wait},
		{
			"vitest", "node_modules/.bin/vitest run", "size.js", "slow.test.js", "import { test } from 'vitest'\n",
			"test('slow %d', " + wait,
		},
	} {
		for _, change := range []string{"code", "code-and-tests"} {
			b.Run(r.runner+"/"+change, func(b *testing.B) {
				var tests strings.Builder
				for i := range 40 {
					fmt.Fprintf(&tests, r.test, i)
				}
				p := baseProject(b, r.runner)
				p.Write(r.file, r.start+tests.String())
				base := p.Commit()
				p.Replace(r.code, "n < 0", "n <= 0")
				if change == "code-and-tests" {
					p.Write(r.file, p.Read(r.file)+fmt.Sprintf(r.test, 40))
				}
				plainRun := func() { testkit.Run(b, p.Command("bash", "-c", r.plain)).Want(b, 0) }
				testkit.Binary(b)
				plainRun() // to warm the caches
				var plain time.Duration
				for b.Loop() {
					p.Run("verify", "--base", base).Want(b, 0, "VERDICT: PASS")
					b.StopTimer()
					start := time.Now()
					plainRun()
					plain += time.Since(start)
					b.StartTimer()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(plain), "x-plain")
			})
		}
	}
}
