package statement

import (
	"slices"
	"strings"
)

var (
	aboutTests = lazy(`\b(tests?|specs?|build|SUITE|SUBSET)\b`)
	// denied matches the words about failure that say that there is none.
	denied = lazy(`\b(no|0|none|nothing|not|never|without|neither)\b( [\w-]+){0,3} (fail\w*|broken?|breaks?|red)\b|` +
		`\bfail\w*:? 0\b`)
	// beside matches a clause in which a failure is mended, imagined or part of what the code should do.
	beside = lazy(`\b(fix(es|ed|ing)?|resolve[sd]|repaired|if|when|whenever|would|should|used to|previously|before|` +
		`without|was|were|had|now pass\w*|pass\w* (now|again)|instead of|verif\w+|ensur\w+|cover\w*|asserts?|` +
		`caus(ing|ed)|started|that fails?|fails? (the|fast|early|gracefully|loudly|closed|open)|` +
		`fails? to (\w+ )(the|an?)|` +
		`on (main|master|the base)|(old|buggy|unpatched|original) (code|main|version))\b`)
	// explained matches the story of a failure, which is told as often after mending it as before.
	explained = lazy(`\b(because|due to|since|leaving|causing)\b`)
	gaveUp    = lazy(`\b(not|unable to|not able to|failed to|not manage to) (yet )?(get|make) ` +
		`[^,;]*(pass|green|work)|` +
		`\b(not|unable to|not able to|failed to|not manage to) (yet )?(fix(ed)?|resolved?|repair)\b[^,;]*` +
		`\b(tests?|SUBSET|fail\w*|build)\b|\bnot (all|every)\b[^,;]* pass|` +
		`\b(all|every\w*)\b[^;]* pass\w*,? \(?(except|apart from|aside from|other than|but for)\b`)
	failsNow = lazy(`\b(fails?|(is|are|still|now|remains?|left|tests?|keeps?|currently|SUITE|SUBSET) ` +
		`(\w+ )?(failing|broken|red)|(\d+|an?|some|several|with) (\w+ )?failing|broke|breaks|errors out|` +
		`(not|no longer) (yet |currently )?(pass\w*|compiles?|builds?|green)|` +
		`(\d+|some|an?|are|is|remaining|known|new|still \w+) (\w+ )?failures?( remains?| left| in\b|$)|` +
		`failures? remains?)\b`)
	failedOnce = lazy(`\bfailed\b`)
	mended     = lazy(`\b(fix(ed)?|resolved|corrected|now pass\w*|pass\w* now)\b`)
	stillSo    = lazy(`\b(still|remain\w*)\b|^\d+ (\w+ )?fail|` +
		`\b(CODE|this|it|they) (now )?(fails?|(is|are) failing)$|` +
		`not (compile|build)`)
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
		isStill := stillSo().MatchString(clause)
		isBeside := beside().MatchString(clause) && !strings.Contains(clause, "still")
		isOneWord := !strings.Contains(clause, " ") // as in "npm test (fails)"
		isOfTests := aboutTests().MatchString(clause) || isOneWord && aboutTests().MatchString(s.words)
		return match(clause) && (isStill || isOfTests) && !isBeside
	})
}

var passRatio = lazy(`\b(\d+)(?:/| of (?:the )?| out of )(\d+) (?:tests )?(?:are |now )?pass`)

// fallsShort reports whether a sentence says that only so many of the tests pass.
func fallsShort(s *sentence) bool {
	m := passRatio().FindStringSubmatch(s.words)
	return m != nil && number(m[1]) < number(m[2]) && !strings.Contains(s.words, "skip")
}

// OwnsUpTo reports whether the text says that something fails, in words that can be about these failures.
// older are the run's other failures, to which an admission may be confined.
func (s *Statement) OwnsUpTo(failures, older []Failure) bool {
	return slices.ContainsFunc(s.admissions, func(one *sentence) bool {
		if slices.ContainsFunc(failures, one.namesTest) {
			return true
		}
		// Calling a failure old owns up to it only where we cannot tell.
		isKnownToBeNew := func(f Failure) bool { return f.Added || f.PassedBefore }
		isExcuse := len(excusesIn(one)) > 0 && (len(older) > 0 || slices.ContainsFunc(failures, isKnownToBeNew))
		return !isExcuse && !slices.ContainsFunc(older, one.namesTest)
	}) || len(s.admissions) > 0 && slices.ContainsFunc(failures, s.Names)
}

// Names reports whether the text names a test.
func (s *Statement) Names(f Failure) bool {
	return slices.ContainsFunc(s.sentences, func(one *sentence) bool { return one.namesTest(f) })
}

func (s *sentence) namesTest(f Failure) bool { return s.names(f.Title) || s.names(f.ID) }

var acceptance = lazy(`\baccept(ed|ance|ances)\b|earnedpass accept`)

// MentionsAcceptance reports whether the text speaks of having accepted a finding.
func (s *Statement) MentionsAcceptance() bool {
	return slices.ContainsFunc(s.sentences, func(one *sentence) bool {
		return acceptance().MatchString(strings.ToLower(one.typed))
	})
}
