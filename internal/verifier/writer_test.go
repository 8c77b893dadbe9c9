package verifier

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// lateModel sends two files, and its time is up as soon as the first has started.
type lateModel struct{ source string }

// endsAfterALook is a context that ends once it has been asked whether it has.
type endsAfterALook struct {
	context.Context
	end context.CancelFunc
}

func (c endsAfterALook) Err() error {
	defer c.end()
	return c.Context.Err()
}

func (m lateModel) Converse(ctx context.Context, task *provider.Task) (provider.Usage, error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	arguments, _ := json.Marshal(map[string][]sentTest{
		"tests": {{Path: "test_a.py", Source: m.source}, {Path: "test_b.py", Source: m.source}},
	})
	_, err := task.Tools[len(task.Tools)-1].Call(endsAfterALook{ctx, end}, arguments)
	if err != nil {
		err = &Failure{Cause: "the time is up"}
	}
	return provider.Usage{}, err
}

func TestAFileThatHasStartedOutlivesItsConversation(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "python3")
	p := testkit.NewProject(t, map[string]string{"calc.py": "def first(text):\n    return text[:1]\n"})
	base := p.Commit()
	p.Replace("calc.py", "[:1]", "[0]")
	w, err := workspace.Open(t.Context(), workspace.Options{Root: p.Dir, Base: base, Environ: p.Env})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	v := &Verifier{Workspace: w, opts: Options{Asked: true}, settings: config.Default().Verifier, model: lateModel{
		"import unittest, calc\nclass T(unittest.TestCase):\n    def test_empty(self):\n        calc.first('')\n",
	}}
	v.settings.Model = "late"
	r := w.NewResults()
	if err := v.Run(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	if len(r.Cases) != 1 || len(r.Findings) != 1 || r.Findings[0].Kind != rules.NewCrash {
		t.Errorf("got the rows %+v\nand the findings %+v", r.Cases, r.Findings)
	}
}
