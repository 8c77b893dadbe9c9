package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
)

func TestTheLimitOnCases(t *testing.T) {
	examples := func(n int) files { return tool().with(files{"SPEC.md": strings.Repeat("```console\n$ x\n```\n", n)}) }
	manyFiles := tool()
	for i := range input.MaxCases {
		manyFiles[fmt.Sprintf(".earnedpass/cases/tool/0%d.yml", i)] = ""
	}
	for i, head := range []files{examples(input.MaxCases - 1), examples(input.MaxCases), manyFiles} {
		_, err := plan.Build(&change.Change{HeadFiles: head.snapshot()}, plan.Options{})
		refused := err != nil && strings.Contains(err.Error(), "limit of 100,000")
		if refused != (i > 0) || i == 0 && err != nil {
			t.Errorf("project %d: got %v", i, err)
		}
	}
}
