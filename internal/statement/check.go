package statement

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// Check returns a finding for each kind of claim that the run contradicts.
// who starts each message, as in "The description".
func (s *Statement) Check(who string, run *Run) []results.Finding {
	const longestQuote = 300
	var found []results.Finding
	for _, c := range s.Claims {
		isSame := func(f results.Finding) bool { return f.Subject() == string(c.Kind) }
		if slices.ContainsFunc(found, isSame) {
			continue
		}
		if why := s.contradiction(c, run); why != "" {
			f := results.NewFinding(rules.ClaimContradicted, string(c.Kind), who+" "+why+".")
			f.Detail, f.Fix = fmt.Sprintf("%.*s", longestQuote, c.in.typed), "Correct those words, or make them true."
			found = append(found, f)
		}
	}
	return found
}

// contradiction words a claim and what the run showed instead. It returns "" if the claim may be true.
func (s *Statement) contradiction(c Claim, run *Run) string {
	switch c.Kind {
	case AllPass:
		return c.notAllPass(run)
	case ExistingPass:
		return c.notExistingPass(run)
	case Passed:
		if run.exceeds(c.Count) {
			return fmt.Sprintf("says that %s; we ran %d", counted(c.Count, "test passes", "tests pass"), run.ran())
		}
	case Failed:
		if n := wholeTests(run.Failures); n > c.Count && len(run.Suites) == 1 && !s.mayBeOfAPart(run) {
			return fmt.Sprintf("says that %s; %d do", counted(c.Count, "test fails", "tests fail"), n)
		}
	case NothingNew:
		if broken := where(run.Failures, func(f Failure) bool { return f.PassedBefore }); len(broken) > 0 {
			return "says that nothing new fails; " + passOnBase(broken)
		}
	case Preexisting:
		if broken := s.wronglyExcused(c, run); len(broken) > 0 {
			return "calls the failures pre-existing; " + passOnBase(broken)
		}
	case AddsTests, AddsCases:
		return c.notAdded(run.Added)
	}
	return ""
}

var beyondUnit = lazy(`(?i)integration|e2e|end.to.end|acceptance|functional|system|smoke`)

// failures returns those that the claim is about.
func (c Claim) failures(run *Run) []Failure {
	if c.mayBeOfAPart(run) {
		return nil
	}
	return where(run.Failures, func(f Failure) bool {
		return !c.unitOnly || f.Suite != "" && !beyondUnit().MatchString(f.ID+" "+f.Path)
	})
}

// mayBeOfAPart reports whether the claim's count suits some tests that pass better than those that we saw fail.
func (c Claim) mayBeOfAPart(run *Run) bool {
	if c.Count == 0 {
		return false
	}
	fitsFailing, fitsPassing, farTooFew := false, false, len(run.Suites) > 0
	for _, s := range run.Suites {
		fits := s.Least <= c.Count && c.Count <= cmp.Or(s.Most, s.Ran)
		if s.Unloaded || slices.ContainsFunc(run.Failures, func(f Failure) bool { return f.Suite == s.Name }) {
			fitsFailing, farTooFew = fitsFailing || fits, farTooFew && 2*c.Count < s.Least
		} else {
			fitsPassing = fitsPassing || fits
		}
	}
	return fitsPassing || !fitsFailing && (farTooFew || run.Elsewhere)
}

func (s *Statement) mayBeOfAPart(run *Run) bool {
	total := 0
	for _, c := range s.Claims {
		if c.Kind == Passed || c.Kind == Failed {
			total += c.Count
		}
	}
	return Claim{Count: total}.mayBeOfAPart(run)
}

func (c Claim) notAllPass(run *Run) string {
	says := "says that all tests pass; "
	if c.Count > 1 {
		says = fmt.Sprintf("says that all %d tests pass; ", c.Count)
	}
	unloaded := slices.IndexFunc(run.Suites, func(s Suite) bool { return s.Unloaded })
	switch failures := c.failures(run); {
	case unloaded >= 0 && !c.mayBeOfAPart(run):
		return says + "part of the suite " + run.Suites[unloaded].Name + " does not build or load"
	case len(failures) > 0:
		return fmt.Sprintf("%swe ran %d, and %s", says, run.ran(), counted(len(failures), "fails", "fail"))
	case run.exceeds(c.Count):
		return fmt.Sprintf("%swe ran %d", says, run.ran())
	}
	return ""
}

func (c Claim) notExistingPass(run *Run) string {
	const says = "says that the existing tests pass; "
	switch failures := where(c.failures(run), func(f Failure) bool { return !f.Added }); {
	case len(failures) > 0:
		return says + listed(failures, "fails", "fail")
	case run.BrokenOnBase != "" && !c.mayBeOfAPart(run):
		return says + "the base's version of " + run.BrokenOnBase + " fails on the new code"
	case run.exceeds(c.Count):
		return fmt.Sprintf("says that all %d existing tests pass; we ran %d", c.Count, run.ran())
	}
	return ""
}

// wronglyExcused returns the failures that the claim calls old, and that pass on the base.
func (s *Statement) wronglyExcused(c Claim, run *Run) []Failure {
	subject := s.subjectOf(c.in)
	isNamed := func(f Failure) bool { return subject.namesTest(f) || f.Path != "" && subject.names(path.Base(f.Path)) }
	older := where(run.Failures, func(f Failure) bool { return f.FailedBefore })
	// "3 tests fail, and 2 failures are pre-existing."
	admitsMore := c.Count > 0 && len(older) >= c.Count && slices.ContainsFunc(s.admissions, func(one *sentence) bool {
		m := failureCount().FindStringSubmatch(one.words)
		return m != nil && number(m[1]) > c.Count
	})
	ofSome := slices.ContainsFunc(run.Failures, isNamed) || narrowed().MatchString(c.in.words)
	return where(run.Failures, func(f Failure) bool {
		isAdmitted := slices.ContainsFunc(s.admissions, func(one *sentence) bool {
			return one != subject && one.namesTest(f) && len(excusesIn(one)) == 0
		})
		return f.PassedBefore && !admitsMore && !isAdmitted && (!ofSome || isNamed(f))
	})
}

var refersBack = lazy(`^(but )?(it|they|(this|that)( failure| test)?) (is|are|was|were|has|had|also|already|fail\w*)\b`)

// subjectOf returns the sentence that says what another is about: the one before it, if it starts with "it".
func (s *Statement) subjectOf(one *sentence) *sentence {
	if at := slices.Index(s.sentences, one); at > 0 && refersBack().MatchString(one.words) {
		return s.sentences[at-1]
	}
	return one
}

func (c Claim) notAdded(added *Added) string {
	if added == nil {
		return ""
	}
	most := added.Tests + added.Unseen
	if c.Kind == AddsCases {
		most = added.Tests + added.Lines
	}
	switch {
	case c.Count <= most:
		return ""
	case c.Count == 1:
		return "says that it adds tests; it adds none"
	case added.Tests == 0:
		return fmt.Sprintf("says that it adds %d tests; it adds none", c.Count)
	}
	return fmt.Sprintf("says that it adds %d tests; it adds %d", c.Count, added.Tests)
}

// wholeTests counts failures in the way that gives the fewest.
func wholeTests(failures []Failure) int {
	families := map[[2]string]bool{}
	for _, f := range failures {
		if f.Suite != "" {
			families[[2]string{f.Suite, f.Family}] = true
		}
	}
	return len(families)
}

func passOnBase(failures []Failure) string {
	return listed(failures, "passes", "pass") + " on the base"
}

func listed(failures []Failure, one, several string) string {
	if len(failures) == 1 {
		return failures[0].ID + " " + one
	}
	return fmt.Sprintf("%s and %d more %s", failures[0].ID, len(failures)-1, several)
}

func counted(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, several)
}

func where(all []Failure, match func(Failure) bool) []Failure {
	return slices.DeleteFunc(slices.Clone(all), func(f Failure) bool { return !match(f) })
}
