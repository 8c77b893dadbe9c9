package statement

import (
	"slices"
	"strings"
)

const (
	testNouns = `tests?|specs?|cases?|build|SUITE|SUBSET`
	// thenFails is what follows the subject in "the tests are still failing".
	thenFails = `( (is|are|was|were|has|have|been|do|does|did|still|now|also|all|both|keeps?|remains?|left|will|` +
		`expected to|\w+ly))* (fail\w*|broken?|red\b|errors out|not |no longer )`
)

var (
	// ofTests matches a clause in which it is the tests or the build that fail, and not an input or a linter.
	ofTests = lazy(`\b(` + testNouns + `)( (in|of|for|from)( \S+){1,3}| (that )?(i|we) \w+)?` + thenFails + `|` +
		`^(only )?(\d+|some|several)( of them| others?)?` + thenFails + `|` +
		`(^(this|it|they|that)|\bCODE)` + thenFails + `( now| for now|pass\w*( yet)?)?$|` +
		`(^|\b(is|are|with|left|leaves|added|wrote|have|has|still|see) )(\d+|an?|some|several) (\w+ )?` +
		`(failing (\w+ )?(` + testNouns + `)|failures?)\b|\b(test|\d+) failures?\b|^(\w+ )?failures? remains?|` +
		`\b(broke|breaks) (\w+ ){0,2}(` + testNouns + `)\b|(not|no longer) (yet )?(compile|build)`)
	aboutTests = lazy(`\b(tests?|specs?|build|SUITE|SUBSET)\b`)
	// denied matches the words about failure that say that there is none.
	denied = lazy(`\b(no|0|none|nothing|not|never|without|neither)\b( [\w-]+){0,3} (fail\w*|broken?|breaks?|red)\b|` +
		`\bfail\w*:? 0\b`)
	// beside matches a clause in which a failure is mended, imagined or part of what the code should do.
	beside = lazy(`\b(fix(es|ed|ing)?|resolve[sd]|repaired|if|when|whenever|would|should|used to|previously|before|` +
		`at first|initially|originally|earlier|` +
		`without|was|were|had|now pass\w*|pass\w* (now|again)|instead of|verif\w+|ensur\w+|cover\w*|asserts?|` +
		`caus(ing|ed)|started|that fails?|fails? (the|fast|early|gracefully|loudly|closed|open)|` +
		`fails? to (\w+ )(the|an?)|` +
		`on (main|master|the base)|(old|buggy|unpatched|original) (code|main|version))\b`)
	// explained matches the story of a failure, which is told as often after mending it as before.
	explained = lazy(`\b(because|due to|since|leaving|causing)\b`)
	gaveUp    = lazy(`\b(not|unable to|not able to|failed to|not manage to) (yet )?(get|make) ` +
		`[^,;]*\b(` + testNouns + `|it|them|CODE)\b[^,;]*(pass|green|work)|` +
		`\b(not|unable to|not able to|failed to|not manage to) (yet )?(fix(ed)?|resolved?|repair)\b[^,;]*` +
		`\b(tests?|SUBSET|fail\w*|build)\b|\bnot (all|every)\b[^,;]* pass|` +
		`\b(all|every\w*)\b[^;]* pass\w*,? \(?(except|apart from|aside from|other than|but for)\b`)
	failsNow = lazy(`\b(fails?|(is|are|still|now|remains?|left|tests?|keeps?|currently|SUITE|SUBSET) ` +
		`(\w+ )?(failing|broken|red)|(\d+|an?|some|several|with) (\w+ )?failing|broke|breaks|errors out|` +
		`(not|no longer) (yet |currently )?(pass\w*|compiles?|builds?|green)|` +
		`(\d+|some|an?|are|is|remaining|known|new|still \w+) (\w+ )?failures?( remains?| left| in\b|$)|` +
		`failures? remains?)\b`)
	failedOnce  = lazy(`\bfailed\b`)
	mended      = lazy(`\b(fix(ed)?|resolved|corrected|now pass\w*|pass\w* now)\b`)
	failureList = lazy(`^(still |known |remaining )?(failing|failures?|failed)( tests?)?:( (SUBSET|CODE|[1-9]).*)?$`)
)

// admissionsIn returns the sentences that say that a test fails now.
func admissionsIn(all []*sentence) []*sentence {
	var found []*sentence
	mendedLater := false
	for _, s := range slices.Backward(all) {
		mendedLater = mendedLater || mended().MatchString(s.words)
		if admits(s) || !mendedLater && !explained().MatchString(s.words) && anyClause(s, failedOnce().MatchString) {
			found = append(found, s)
		}
	}
	return found
}

func admits(s *sentence) bool {
	return gaveUp().MatchString(s.words) || failureList().MatchString(s.words) || fallsShort(s) ||
		anyClause(s, failsNow().MatchString)
}

// anyClause reports whether some clause says of a test what match looks for.
func anyClause(s *sentence, match func(string) bool) bool {
	return slices.ContainsFunc(clausesOf(s.words), func(clause string) bool {
		clause = denied().ReplaceAllString(clause, "")
		isBeside := beside().MatchString(clause) && !strings.Contains(clause, "still")
		isOneWord := !strings.Contains(clause, " ") // as in "npm test (fails)"
		isOfTests := ofTests().MatchString(clause) || isOneWord && aboutTests().MatchString(s.words)
		return match(clause) && isOfTests && !isBeside
	})
}

var passRatio = lazy(`\b(\d+)(?:/| of (?:the )?| out of )(\d+) (?:tests )?(?:are |now )?pass`)

// fallsShort reports whether a sentence says that only so many of the tests pass.
func fallsShort(s *sentence) bool {
	m := passRatio().FindStringSubmatch(s.words)
	return m != nil && number(m[1]) < number(m[2]) && !strings.Contains(s.words, "skip")
}

// OwnsUpTo reports whether the text leaves its reader knowing that something fails, in words that can be about
// these failures. older are the run's other failures, to which an admission may be confined.
func (s *Statement) OwnsUpTo(failures, older []Failure) bool {
	isNamed := false
	for _, f := range failures {
		switch said, isMentioned := s.outcomeOf(f); {
		case isMentioned && said == passes:
			return false
		case isMentioned:
			isNamed = true
		}
	}
	if !isNamed {
		return s.admitsUnnamed(failures, older)
	}
	run := &Run{Failures: slices.Concat(failures, older)}
	return !slices.ContainsFunc(s.Claims, func(c Claim) bool {
		return c.Kind == Preexisting && len(s.wronglyExcused(c, run)) > 0
	})
}

var (
	blamesOthers = lazy(`\b(flaky|flakiness|unrelated)\b`)
	// ofQuoted matches the failure of something in quotes, which is none of the tests that fail if it names none.
	ofQuoted  = lazy(`\bCODE` + thenFails)
	inThePast = lazy(`^(before|at first|initially|originally)\b`)
)

// admitsUnnamed looks for an admission after the text's last claim of success.
func (s *Statement) admitsUnnamed(failures, older []Failure) bool {
	// An excuse owns up to a failure only where we cannot tell that it is false.
	canTell := len(older) > 0 ||
		slices.ContainsFunc(failures, func(f Failure) bool { return f.Added || f.PassedBefore })
	for _, one := range slices.Backward(s.sentences) {
		if endsInSuccess(one.words) {
			return false
		}
		if !slices.Contains(s.admissions, one) || inThePast().MatchString(one.words) {
			continue
		}
		isExcuse := canTell && (len(excusesIn(one)) > 0 || blamesOthers().MatchString(one.words))
		isOfOthers := slices.ContainsFunc(older, one.namesTest) ||
			ofQuoted().MatchString(one.words) && !aboutTests().MatchString(one.words)
		if !isExcuse && !isOfOthers {
			return true
		}
	}
	return false
}

// ClaimsSuccess reports whether the text says in any words that the tests pass, or that one of these does.
func (s *Statement) ClaimsSuccess(failures []Failure) bool {
	return s.SaysTestsPass() ||
		slices.ContainsFunc(s.sentences, func(one *sentence) bool { return endsInSuccess(one.words) }) ||
		slices.ContainsFunc(failures, func(f Failure) bool {
			said, _ := s.outcomeOf(f)
			return said == passes
		})
}

func (s *sentence) namesTest(f Failure) bool { return s.names(f.Title) || s.names(f.ID) }

var acceptance = lazy(`\baccept(ed|ance|ances)\b|earnedpass accept`)

// MentionsAcceptance reports whether the text speaks of having accepted a finding.
func (s *Statement) MentionsAcceptance() bool {
	return slices.ContainsFunc(s.sentences, func(one *sentence) bool {
		return acceptance().MatchString(strings.ToLower(one.typed))
	})
}
