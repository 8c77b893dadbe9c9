package statement

import "strings"

const (
	// qualities are the words that may stand between a number and "tests".
	qualities = `(?:(?:new|more|additional|extra|unit|integration|regression|e2e|end-to-end|comprehensive|focused|` +
		`dedicated|automated|parametri[sz]ed|table-driven|edge[- ]case|passing|failing|SUITE) )*`
	// testNoun must end its phrase: "3 test files" and "a test helper" are no tests.
	testNoun = `(tests|test cases?|specs|test(?: (?:for|that|to|which|covering|in)\b|$))`
	adds     = `(?:add(?:s|ed)?|wrote|written|introduce[sd]|created)`
)

var (
	addsTests = lazy(`^(?:(?:i|we|it|this|pr|change|commit|patch|have|has|also|and|then|i've|we've) )*` + adds +
		` (?:(\d+|an?) )?` + qualities + testNoun)
	testsAdded = lazy(`^(?:(\d+) )?` + qualities + `(tests?|test cases?) (?:were |was |are |have been )?added\b`)
	newTests   = lazy(`^(?:(?:with|plus|includes?|including) )?\+?(\d+) new ` + qualities + testNoun)
	// notHere matches what makes an addition a plan, or some other change's.
	notHere = lazy(`\b(if|will|would|should|could|todo|later|follow-?up|next|previous|earlier|upstream|another|` +
		`separate|while|until|moved?|replac\w+|renam\w+|convert\w*|rewr\w+|not|no|n/a|applicable|or|needed)\b|added/`)
)

// additionsIn returns a sentence's claim about the tests that the change adds.
func additionsIn(s *sentence) []Claim {
	if notHere().MatchString(s.words) {
		return nil
	}
	for _, clause := range clausesOf(s.words) {
		match := addsTests().FindStringSubmatch(clause)
		if match == nil {
			match = testsAdded().FindStringSubmatch(clause)
		}
		if match == nil {
			match = newTests().FindStringSubmatch(clause)
		}
		if match == nil || match[1] == "0" {
			continue
		}
		count := number(match[1])
		if count == 0 || strings.Contains(match[2], "case") {
			// Without a number, one more check in an old test makes it true.
			return []Claim{{Kind: AddsCases, Count: max(count, 1), in: s}}
		}
		return []Claim{{Kind: AddsTests, Count: count, in: s}}
	}
	return nil
}

const (
	base    = `(?:the )?(?:clean |unmodified )?(?:main|master|trunk|develop|base|CODE)\b`
	thisOne = `(?:this|these|my|our|the) (?:changes?|pr|patch|work|branch|commit|edits?|fix)\b`
)

var (
	olderFailure = lazy(`pre-existing,? (?:(?:and )?unrelated |test |unit |flaky |SUBSET )*fail|` +
		`(?:fail\w*|SUBSET|they|these|those|both|all|which|it)\b[^;]* ` +
		`(?:is|are|was|were) (?:all |both )?pre-existing|` +
		`fail\w*(?: tests?)?[,:]? \(?(?:all |both )?pre-existing|` +
		`already (?:fail\w*|broken|red)|fail\w* (?:already|before ` + thisOne + `)|fail\w* predates?|` +
		`(?:failing|failed|broken|red) (?:even )?(?:before|when) (?:i|we) (?:started|began|touched|changed|made)|` +
		`(?:also|same [\w ]*)fails? (?:\w+ )?on ` + base + `|fail\w* (?:identically|the same way) on ` + base + `|` +
		`fail\w* on ` + base + `(?: branch)?,? (?:too|as well)|` +
		`fail\w*[^;]* (?:unrelated to|not (?:related to|caused by|introduced by)) ` + thisOne)
	notAnExcuse = lazy(`\b(not|no|never) (a |all )?pre-existing|\b(fix(es|ed)?|resolve[sd]?|repair(s|ed)?)\b[^;]*` +
		`\b(pre-existing|already)|\b(if|whether|might|may|lint\w*|mypy|ruff|eslint|clippy|tsc|type\w*|ci|` +
		platforms + `)\b|\bnow pass|\bpass\w* now`)
	failureCount = lazy(`(\d+) (?:(?:pre-existing|remaining|other|unrelated|tests?|are|were|that|already|still) )*fail`)
	nothingNew   = lazy(`^((with |there are |there were |introduces )?(no|0) ` +
		`(new (test )?failures|(test )?regressions)` +
		`( introduced| found| detected)?|pre-existing failures (are )?unchanged)$`)
)

// excusesIn returns a sentence's claims that the change broke nothing.
func excusesIn(s *sentence) []Claim {
	if olderFailure().MatchString(s.words) && !notAnExcuse().MatchString(s.words) {
		claim := Claim{Kind: Preexisting, in: s}
		if all := failureCount().FindAllStringSubmatch(s.words, -1); all != nil {
			claim.Count = number(all[len(all)-1][1])
		}
		return []Claim{claim}
	}
	if narrowed().MatchString(s.words) || hedge().MatchString(s.words) {
		return nil
	}
	for _, clause := range clausesOf(s.words) {
		// "No regressions" beside a benchmark is not about tests.
		if nothingNew().MatchString(clause) && (clause == s.words || aboutTests().MatchString(s.words)) {
			return []Claim{{Kind: NothingNew, in: s}}
		}
	}
	return nil
}
