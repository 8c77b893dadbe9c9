package verifier

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// secondOpinions asks about each failure that could block. One that gets no
// answer stays pending, and blocks: a broken call must not excuse a failure.
func (m *modelRun) secondOpinions(ctx context.Context) error {
	for _, p := range m.proposals.all {
		if !awaitsOpinion(p, m.subject.spec) {
			continue
		}
		predicted, err := m.predict(ctx, p.Row.Case)
		if err != nil {
			return err
		}
		p.Row.Review.Predicted, p.Row.Review.Pending = predicted, predicted == nil
	}
	return nil
}

// awaitsOpinion is false once the quote has left the spec: a spec that was edited must not get the failure disputed.
func awaitsOpinion(p *verdict.Proposal, spec string) bool {
	review := p.Row.Review
	if p.Row.Status != results.Failed || !review.Pending {
		return false
	}
	couldBlock := !p.IsExcusedByBase() && (review.Withdrawn == "" || p.Started())
	return couldBlock && intent.Quotes(spec, p.Row.Case.Quote)
}

// predict shows a fresh context the spec and the command: neither what the case expects nor what came.
func (m *modelRun) predict(ctx context.Context, c *cases.Case) (*results.Prediction, error) {
	inputs := m.inputs(c)
	p, err := ask(ctx, m.model, provider.Question{
		System: predictPrompt, Prompt: question(m.subject.spec, c, inputs), Tool: "predict", Schema: predictSchema,
	}, func(p *results.Prediction) error { return requireReason(&p.Reason) })
	settlesNothing := p != nil && p.Stdout == nil && p.Stderr == nil && p.Exit == nil && len(p.Files) == 0
	if settlesNothing && len(inputs.unseen) > 0 {
		return nil, err // it could not have known, which says nothing against the case
	}
	return p, err
}

// inputFiles are the project's files that a case names.
type inputFiles struct {
	shown  map[string]string
	unseen []string // too large, not text, or source code, which this verifier is never sent
}

// inputsOf returns the files that a case reads, as far as its command shows.
func (v *verification) inputsOf(a *plan.Artifact, c *cases.Case) inputFiles {
	room := int64(32 << 10)
	files, mentions := v.on.Files(), c.Mentions()
	in := inputFiles{shown: map[string]string{}}
	pinned := v.opts.Memory.Of(a.Name).DataOf(c)
	maps.Copy(in.shown, pinned)
	isNamed := func(name string) bool { return mentions.File(name) || mentions.Folder(name) != "" }
	for _, name := range files.Select(isNamed) {
		_, isGiven := c.Files[name]
		if _, isPinned := pinned[name]; isGiven || isPinned {
			continue
		}
		target, _ := files.Resolve(name)
		mode, _ := files.Mode(target)
		content, err := files.Read(name, room)
		isProgram := mode == snapshot.Executable || bytes.HasPrefix(content, []byte("#!"))
		switch {
		case isProgram, lang.IsSource(target) && a.Paths.Match(target): // what runs, and not what it is given
		case err != nil, lang.IsSource(target), !isText(content):
			in.unseen = append(in.unseen, name)
		default:
			in.shown[name], room = string(content), room-int64(len(content))
		}
	}
	return in
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

func question(spec string, c *cases.Case, inputs inputFiles) string {
	var command strings.Builder
	encoder := json.NewEncoder(&command)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(struct { // strings always encode
		Run   string            `json:"run"`
		Dir   string            `json:"dir,omitempty"`
		Env   map[string]string `json:"env,omitempty"`
		Stdin string            `json:"stdin,omitempty"`
		Files map[string]string `json:"files,omitempty"`

		Shown  map[string]string `json:"project_files,omitempty"`
		Unseen []string          `json:"project_files_not_shown,omitempty"`
	}{c.Run, c.Dir, c.Env, c.Stdin, c.Files, inputs.shown, inputs.unseen[:min(len(inputs.unseen), maxListedFiles)]})
	return fmt.Sprintf("<spec>\n%s\n</spec>\n\nThe command, run by bash after its `files` are written:\n\n%s", spec,
		command.String())
}
