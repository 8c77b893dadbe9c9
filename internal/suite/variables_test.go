package suite_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestAVariableThatWeClear(t *testing.T) {
	const passes, needs = "; echo 1..1; echo ok", "Add it to `pass_env`"
	for name, tc := range map[string]struct {
		format, run, config string
		exit                int
		says                string
	}{
		"a complaint":      {"tap", "echo 1..1; echo not ok; echo '# DB_URL is not set'", "", 2, needs},
		"a silent step":    {"tap", `test -n "$DB_URL" || exit 1` + passes, "", 2, needs},
		"no report":        {"none", `test -n "$DB_URL"`, "", 2, needs},
		"a token":          {"none", `: "${DB_TOKEN:?}"`, "", 2, "never hands on"},
		"handed on":        {"tap", `test -n "$DB_URL" || exit 1` + passes, "pass_env: [DB_URL]\n", 0, "1 passed"},
		"the job lacks it": {"none", `test -n "$OTHER_URL"`, "", 1, "FAIL"},
		"the change":       {"none", `echo "$DB_URL"; grep -q old data`, "", 1, "FAIL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.NewProject(t,
				map[string]string{configFile: tc.config + suiteConfig(tc.format, tc.run, ""), "data": "old"})
			base := p.Commit()
			p.Write("data", "new")
			p.Env = append(p.Env, "DB_URL=db.invalid", "DB_TOKEN=made-up")
			out := p.Run("verify", "--base", base)
			out.Want(t, tc.exit, tc.says)
			if strings.Contains(out.Stdout, "db.invalid") {
				t.Errorf("the value is shown:\n%s", out.Stdout)
			}
		})
	}
}
