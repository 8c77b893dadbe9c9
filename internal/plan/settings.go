package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// mergeSettings takes the head's settings wherever they are no laxer than the base's.
func (b *builder) mergeSettings() {
	head, base := b.head, b.base
	b.Verifier, b.Plant, b.Rules = head.Verifier, head.Plant, maps.Clone(head.Rules)
	b.PassEnv, b.Share, b.Jobs, b.Ignore = head.PassEnv, head.Share, head.Jobs, head.Ignore
	if base == nil {
		return
	}
	b.PassEnv, b.Share = union(base.PassEnv, head.PassEnv), union(base.Share, head.Share)
	for _, kind := range rules.Adjustable() {
		was, now := base.Rules.Level(kind), head.Rules.Level(kind)
		message := fmt.Sprintf("The change relaxes the rule %s from %s to %s.", kind, was, now)
		if now.LaxerThan(was) && !b.narrowed("rules/"+string(kind), 0, message) {
			b.Rules[kind] = was
		}
	}
	if b.Rules.Level(rules.DefectSurvived) == rules.Block {
		b.Plant.MaxDefects = max(base.Plant.MaxDefects, head.Plant.MaxDefects)
		b.Plant.Budget = max(base.Plant.Budget, head.Plant.Budget)
	}
	if base.OnlyReviews && !head.OnlyReviews {
		b.narrowed("accept", 0, "The change drops `accept: review`, so that authors could accept their own findings.")
	}
	b.mergeIgnore()
	b.mergeVerifier()
}

// mergeIgnore ignores only what both revisions ignore, unless a wider list is accepted.
func (b *builder) mergeIgnore() {
	was, now := b.base.Ignore, b.head.Ignore
	if slices.Equal(was.Patterns(), now.Patterns()) {
		return
	}
	// A glob that matches no file yet would hide the next change's.
	added := slices.DeleteFunc(slices.Clone(now.Patterns()), func(glob string) bool {
		return strings.HasPrefix(glob, "!") || slices.Contains(was.Patterns(), glob) || was.Match(glob)
	})
	added = append(added, b.change.HeadFiles.Select(func(name string) bool {
		return now.Match(name) && !was.Match(name)
	})...)
	if len(added) > 0 && !b.narrowed("ignore", 0, fmt.Sprintf("The change widens `ignore` to %s.", added[0])) {
		b.Ignore = config.Where(func(name string) bool { return was.Match(name) && now.Match(name) })
	}
}

// mergeVerifier takes everything about the model from the base, defaults included. Only the command can be the head's.
func (b *builder) mergeVerifier() {
	was, now := b.base.Verifier, b.head.Verifier
	b.Verifier, b.VerifierOnBase = was, was.Configured
	b.Verifier.Configured = was.Configured || now.Configured
	asBefore := now
	asBefore.Command, asBefore.Configured = was.Command, was.Configured
	b.ModelEdited = asBefore != was
	switch {
	case was.Command == "":
		b.Verifier.Command, b.VerifierAdded = now.Command, now.Command != ""
	case now.Command == "":
		if b.narrowed("verifier", 0, "The change drops verifier.command.") {
			b.Verifier.Command, b.Verifier.Configured, b.VerifierOnBase = "", now.Configured, false
		}
	case now.Command != was.Command && b.commandChanged("verifier", 0, "the verifier", was.Command, now.Command):
		b.Verifier.Command = now.Command
	}
}

// narrowed records that the head checks less than the base did, and reports whether that is accepted.
func (b *builder) narrowed(subject string, line int, message string) bool {
	f := results.NewFinding(rules.PlanNarrowed, subject, message)
	f.Fix = "The base's entry still applies. " + verdict.WayOut(f.ID)
	return b.record(f, line)
}

// commandChanged records that the head edits a command, and reports whether the new one is accepted in its place.
func (b *builder) commandChanged(subject string, line int, whose, was, now string) bool {
	f := results.NewFinding(rules.HarnessChanged, subject, fmt.Sprintf("The change edits the command of %s.", whose))
	f.Detail = fmt.Sprintf("base: %s\nhead: %s", was, now)
	f.Fix = "The base's command still runs. If it no longer can: " + verdict.AcceptCommand(f.ID)
	return b.record(f, line)
}

func (b *builder) record(f results.Finding, line int) (accepted bool) {
	f.Path = cmp.Or(b.head.Path, b.base.Path)
	if f.Path != "" {
		f.Line = max(cmp.Or(line, b.change.FirstLine(f.Path)), 1)
	}
	b.Findings = append(b.Findings, f)
	return verdict.IsAccepted(b.Accepted, &f)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// isUsersFault tells a file that is wrong from a failure to read it, which must stop the run.
func isUsersFault(err error) bool {
	_, ok := errors.AsType[*input.Error](err)
	return ok
}
