package statement

import (
	"cmp"
	"strings"
)

// A clause about results is read only if every word of it is known. Any other word may narrow
// it, as "parser" does in "the parser tests pass".
var (
	// narrowed matches what takes a whole sentence off the suite as we run it.
	narrowed = lazy(`SUBSET|\b(on|in|under|inside|with|for) (a |the |my )?(` + platforms + `)\b|` +
		`(^|[ (])only([),:;]|$|( [^ ,;]+){0,2} (ran|run|tested|tests?|SUITE|pass\w*)\b)|` +
		`\b(ran|run|tested|tests?|SUITE|pass\w*)\b[^,;]*[ (]only\b|` +
		`\b(alone|isolation|individually|targeted|focused|subset|deselecting|excluding|ignoring|on (main|master))\b`)
	// hedge matches what makes the rest of a sentence a wish, an order, the past or someone else's words.
	hedge = lazy(`\b(if|once|when|unless|until|whether|should|would|will|must|may|might|could|can|hope\w*|assum\w+|` +
		`think|believe|probably|ensure|make sure|verify|confirm|expects?|needs?|wants?|todo|before|previously|` +
		`earlier|originally|initially|claim\w*|says?|said|not)\b|^(check|run|in|for|on|under|from|within|without) `)
	exception = lazy(`\b(except|exception of|apart from|aside from|other than|besides|otherwise|` +
		`save for|but (for|\d+))\b|` +
		`\bbut (the )?(test )?(CODE|SUBSET)( test)?$`)
	label = lazy(`^([^:—–→,(]+?) ?(?::|—|–|→| - |\()`)
	// plainLabel matches a label that names no part of the project.
	plainLabel = lazy(`^((tests?|testing|results?|verification|validation|status|summary|note|total|final|overall|` +
		`done|fixed|tested|verified|after|now|update|good news|checks?|plan|run|local|SUITE) ?)*$|` +
		`^\w+ed (the|an?|it|this|and|with|by)\b|^(i|we|ran|all|\d+) `)

	everyTest = lazy(`\b(both )?(new and (existing|old)|(existing|old) and new|unit and integration)\b`)
	countNext = lazy(` with (\d|no )`)
	filler    = lazy(`\b((after|following|with) (the|this|these|my|our)( [\w-]+){1,2}$|including .*$|` +
		`(on|in) (this|my|the) (branch|machine|pr|change|project|repo|repository)|at (every commit|the tip|head)|` +
		`without (any )?(errors?|failures?|issues?|modifications?|changes?|regressions?)|as (expected|before)|` +
		`in [\d.]+ ?(m?s|sec|seconds)|continues? to|(has|have) (finished|been)|this makes|100%|` +
		`(i|we) (can )?confirm|i've|we've|i|we|there|have|has|verified|confirmed|checked|that|and|the|our|of the|` +
		`is|are|now|still|also|again|locally|` +
		`successfully|cleanly|currently|fully|unchanged|unmodified|ran|re-?ran|shows?|reports?|gives?|finally)(\b|$| )`)
	passWord  = lazy(`\b(pass(es|ed|ing)?|green|succeed(s|ed)?|successful|ok)\b`)
	failWord  = lazy(`\b(fail(s|ed|ing|ures?)?)\b`)
	testsWord = lazy(`\b(test cases|specs|tests in SUITE|every (single )?test)\b`)

	passesAll  = lazy(`^(?:it |this |code |change )?pass (all (?:\d+ )?(?:existing )?tests)$`)
	testsPass  = lazy(`^(all )?(?:(\d+) )?(existing )?(?:(\d+) )?(unit )?tests (all )?pass$`)
	suitePass  = lazy(`^(?:all )?(existing )?SUITE(?: tests)? (?:all )?pass(?: all)?(?: (\d+)(?: tests)?)?$`)
	ratio      = lazy(`^(all |tests |SUITE )?(\d+)(?:/| of | out of )(\d+)( (?:unit )?tests)?(?: pass)?$`)
	bareCount  = lazy(`^(SUITE )?(\d+) (tests? )?(pass|fail)( tests?)?$`)
	bareTotal  = lazy(`^(?:all )?(\d+) (?:tests|total|in total|total tests|tests total|tests in total)$`)
	allOfThem  = lazy(`^(?:(?:they |it )?(?:all )?|all (\d+) |all of them )pass$`)
	noFailures = lazy(`^(no (tests? fail|fail tests)|everything pass)$`)
	aboutSuite = lazy(`^((all )?tests|(all )?SUITE( run| results?)?|test (results?|run))$`)
	harmless   = lazy(`^((\d+|no) (skip\w*|warnings?|deselected|ignored|xfailed|errors)|no fail|)$`)
)

// tally gathers what one sentence says of a run.
type tally struct {
	whole                 bool // the clauses so far have named the whole suite, so a bare count is of that
	green, implied        bool
	existing, unit        bool
	passed, failed, total int
}

// resultsIn returns a sentence's claims about how the tests ended.
func resultsIn(s *sentence) []Claim {
	if narrowed().MatchString(s.words) {
		return nil
	}
	var t tally
	words := countNext().ReplaceAllString(everyTest().ReplaceAllString(s.words, ""), ", $1")
	words = strings.ReplaceAll(words, "both tests", "all 2 tests")
	for _, part := range strings.FieldsFunc(words, func(r rune) bool { return r == ';' || r == '·' }) {
		// A negation ends at a semicolon. A wish or a condition may go on.
		if !t.readPart(strings.TrimSpace(part)) && hedge().MatchString(strings.ReplaceAll(part, "not", "")) {
			break
		}
	}
	qualified := t.failed > 0 || exception().MatchString(words) || admits(s) || len(excusesIn(s)) > 0
	var claims []Claim
	add := func(kind Kind, count int) {
		claims = append(claims, Claim{Kind: kind, Count: count, in: s, unitOnly: t.unit, implied: !t.green})
	}
	switch green := (t.green || t.implied) && !qualified; {
	case green && t.existing:
		add(ExistingPass, t.passed)
	case green:
		add(AllPass, t.passed)
	case t.passed > 0:
		add(Passed, t.passed)
	}
	if t.failed > 0 && t.passed > 0 {
		add(Failed, t.failed)
	}
	return claims
}

// readPart reads up to a semicolon. It reports false if it met a hedge, after which nothing is a claim.
func (t *tally) readPart(part string) bool {
	const longestLabel = 3
	if match := label().FindStringSubmatch(part); match != nil && !plainLabel().MatchString(match[1]) {
		probe := tally{}
		if len(strings.Fields(match[1])) <= longestLabel && !probe.readClause(bare(match[1])) {
			t.whole = false
			return true
		}
	}
	for _, clause := range clausesOf(part) {
		if t.readClause(bare(clause)) {
			continue
		}
		if hedge().MatchString(clause) && !strings.HasPrefix(clause, "which ") {
			t.whole = false
			return false
		}
		if strings.Contains(clause, "test") || passWord().MatchString(clause) {
			t.whole = false // what follows may be about these tests
		}
	}
	return true
}

// bare returns a clause without the words that change nothing, and with one word for each meaning.
func bare(clause string) string {
	clause = testsWord().ReplaceAllString(squeeze(filler().ReplaceAllString(clause, " ")), "tests")
	clause = failWord().ReplaceAllString(passWord().ReplaceAllString(clause, "pass"), "fail")
	return passesAll().ReplaceAllString(clause, "$1 pass")
}

// readClause reports whether it knew every word.
func (t *tally) readClause(clause string) bool {
	if m := testsPass().FindStringSubmatch(clause); m != nil {
		count := number(m[2], m[4])
		isAll := m[1]+m[6] != "" || count == 0
		t.passed, t.green, t.whole = cmp.Or(count, t.passed), t.green || isAll, t.whole || isAll
		t.implied = t.implied || t.whole
		t.existing, t.unit = m[3] != "", m[5] != ""
	} else if m := suitePass().FindStringSubmatch(clause); m != nil {
		t.whole, t.green, t.existing, t.passed = true, true, m[1] != "", cmp.Or(number(m[2]), t.passed)
	} else if m := ratio().FindStringSubmatch(clause); m != nil && (t.whole || m[4] != "" || len(m[1]) > len("all ")) {
		t.whole, t.passed, t.failed = true, number(m[2]), max(number(m[3])-number(m[2]), 0)
		t.implied = true
	} else if m := bareCount().FindStringSubmatch(clause); m != nil {
		t.readCount(m)
	} else if m := bareTotal().FindStringSubmatch(clause); m != nil {
		t.total = number(m[1])
		t.whole = t.whole || strings.Contains(clause, "total") || strings.HasPrefix(clause, "all")
		if t.green {
			t.passed = cmp.Or(t.passed, t.total)
		}
	} else if m := allOfThem().FindStringSubmatch(clause); m != nil && t.whole {
		t.green, t.passed = true, cmp.Or(number(m[1]), t.passed, t.total)
	} else {
		return t.readWords(clause)
	}
	return true
}

// readWords is readClause for a clause that gives no count.
func (t *tally) readWords(clause string) bool {
	switch {
	case noFailures().MatchString(clause):
		t.green = true
	case aboutSuite().MatchString(clause):
		t.whole = true
	default:
		return harmless().MatchString(clause)
	}
	return true
}

// readCount takes a match of bareCount.
func (t *tally) readCount(m []string) {
	t.whole = t.whole || m[1] != ""
	switch {
	case m[4] == "fail":
		t.failed = number(m[2])
	case t.whole:
		t.passed, t.implied = number(m[2]), true
	}
}
