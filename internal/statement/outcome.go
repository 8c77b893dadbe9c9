package statement

import (
	"cmp"
	"regexp"
	"strings"
)

// outcome is what some words say of a test.
type outcome int

const (
	unsaid outcome = iota
	fails
	passes
)

var (
	// allIsWell matches a clause, without its filler, that claims success for the work as a whole.
	allIsWell = lazy(`^(all|both|everything|all of them|(all |both )?(\d+ )?tests|(all|both) \d+|SUITE)` +
		`( all)? (pass|works?|working|good|fine|fixed)$`)
	// itIsWell matches the same of whatever was last spoken of.
	itIsWell = lazy(`^((it|this|they|which|both) )?(all )?(pass|works?|fixed|resolved)$|` +
		`^(then )?(fixed|resolved|repaired|corrected) (it|this|them|both)$`)
	passesNow   = lazy(`\b(after|now)\b[^.;]*\b\d+ (tests )?pass|\b(\d+|build) (tests )?(now pass|pass\w* now)`)
	ofTheRest   = lazy(`\b(others?|rest|else|remaining)\b`)
	failureWord = lazy(`\b(fail\w*|broken?|breaks?|red|errors?)\b`)
)

// endsInSuccess reports whether a sentence claims success, and speaks of no failure after that.
func endsInSuccess(words string) bool {
	if exception().MatchString(words) || ofTheRest().MatchString(words) {
		return false
	}
	isWell, spokeOfFailure := false, false
	for i, clause := range clausesOf(words) {
		plain := bare(clause)
		opens := i == 0 && !strings.HasPrefix(words, clause+":")
		refersToIt := opens || spokeOfFailure || strings.Contains(clause, "now")
		switch {
		case failureWord().MatchString(denied().ReplaceAllString(clause, "")):
			isWell, spokeOfFailure = false, true
		case allIsWell().MatchString(plain), refersToIt && itIsWell().MatchString(plain):
			isWell = true
		}
	}
	return isWell || !spokeOfFailure && passesNow().MatchString(words)
}

// theTest stands for the name of the test that is asked about.
const theTest = "thenamedtest"

const successWords = `pass(es|ed|ing)?|fix(es|ed)?|resolve[sd]?|repair(s|ed)?|mended|corrected|` +
	`green|fine|works?|ok|succeeds?`

var (
	amongOthers = lazy(`(SUBSET(,| and|, and) )*` + theTest + `((,| and|, and) SUBSET)*`)
	excepted    = lazy(`\b(except|but|apart from|aside from|other than|besides|save|exception of)` +
		`( for)?( the)?( test)? ` +
		theTest + `( test)?($|[,;:]| \()`)
	notYet = lazy(`\b(not|no longer|never|unable to|failed to|until|once|used to|yet to|needs?|tried to|will)` +
		`( \w+){0,4} (` + successWords + `)\b`)
	noLonger   = lazy(`\b(no longer|not|never|stopped)( \w+)? (fail\w*|broken|red)\b`)
	fixedCause = lazy(`\b(fixed|resolved|corrected) .*\b(where|that|which|causing)\b.*` + theTest)
	failsStill = lazy(`\b(still|now|is|are|remains?|keeps?|` + theTest + `) (fail\w*|broken|red|errors)\b|` +
		`\b(broke|breaks?|fails|failed) ` + theTest)
	succeeds    = lazy(`\b(` + successWords + `)\b|\b(was|were|had been|used to|previously) (fail\w*|broken|red)`)
	goesOn      = lazy(`^((it|this|that|which|they|both|is|are|still|now) )*(fail\w*|broken|red)( again)?$`)
	plainPhrase = lazy(`^[A-Za-z][a-z ]*$`)
	pieceEnd    = lazy(`[.!?]\s`)
)

// outcomeOf returns the last thing that the text says of a failing test, and whether it names the test.
// It reads code blocks and tables too, and a name counts in any language.
func (s *Statement) outcomeOf(f Failure) (said outcome, isMentioned bool) {
	var r testReader
	for line := range strings.Lines(markTest(s.text, f)) {
		line = strings.TrimSpace(line)
		for _, piece := range pieceEnd().Split(line, -1) {
			r.read(plainWords(piece))
		}
		switch {
		case strings.HasPrefix(line, "#"), strings.HasSuffix(strings.TrimRight(line, "*_"), ":"):
			r.lead = outcomeIn(plainWords(line))
		case line != "" && !strings.ContainsAny(line[:1], "-*+|`0123456789"):
			r.lead = unsaid
		}
	}
	return r.said, r.isMentioned
}

// markTest puts theTest in place of each mention of a test, with the path before it.
func markTest(text string, f Failure) string {
	const shortest, quote = 3, "[`\"'“”‘’«»「」*|]"
	for _, name := range []string{f.ID, f.Title} {
		if len(name) < shortest {
			continue
		}
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
		pattern := `(^|\W)(?:[\w./:-]*[:/.])?` + quoted + `($|[^\w.]|\.\B|\.$)`
		if plainPhrase().MatchString(name) {
			// A title such as "adds" is also a word, so something must show that the test is meant.
			pattern = `((?:` + quote + `|\btest|\bexcept|\bbut|\bfrom|[✖✗×❌●›>-]) ?)` + quoted + `($|\W)|` +
				`(^|\W)` + quoted + `( (?:test|(?:is |still |now )*fail))`
		}
		mention, err := regexp.Compile(`(?im)` + pattern)
		if err != nil {
			continue // a name too long for a pattern
		}
		text = mention.ReplaceAllString(text, "${1}${3} "+theTest+" ${2}${4}")
	}
	return text
}

// plainWords normalises a text in which quotes and tables hide nothing.
func plainWords(text string) string {
	text = strings.NewReplacer("`", "", `"`, "", "“", "", "”", "", "' ", " ", " '", " ",
		"✅", " passes ", "✔", " passes ", "✓", " passes ", "✖", " fails ", "✗", " fails ").Replace(text)
	words := strings.NewReplacer(" ,", ",", " ;", ";", " :", ":").Replace(normalise(text))
	return amongOthers().ReplaceAllString(words, theTest)
}

// testReader follows what a text says of one test.
type testReader struct {
	said        outcome
	isMentioned bool
	isTopic     bool    // "it" would mean this test
	lead        outcome // of the heading or the lead-in above
}

func (r *testReader) read(words string) {
	if excepted().MatchString(words) {
		r.said, r.isMentioned, r.isTopic = fails, true, true
		return
	}
	above, isOfAnother := r.lead, false
	for i, clause := range clausesOf(words) {
		switch said := outcomeIn(clause); {
		case strings.Contains(clause, theTest):
			r.isMentioned, r.isTopic = true, true
			r.said = cmp.Or(said, above, r.said)
		case strings.Contains(clause, "SUBSET"):
			r.isTopic = false
		case r.isTopic && itIsWell().MatchString(bare(clause)) && !strings.HasPrefix(words, clause+":"):
			r.said = passes
		case r.isTopic && goesOn().MatchString(clause):
			r.said = fails
		case i == 0 && strings.HasPrefix(words, clause+":"): // as in "Fixed: test_add"
			above = said
		case itIsWell().MatchString(bare(clause)):
			isOfAnother = true
		}
	}
	if !isOfAnother && endsInSuccess(words) {
		r.said = passes
	}
}

func outcomeIn(clause string) outcome {
	clause = noLonger().ReplaceAllString(notYet().ReplaceAllString(clause, "still fails"), "passes")
	switch {
	case fixedCause().MatchString(clause) && !strings.Contains(clause, "still"):
		return passes
	case failsStill().MatchString(clause):
		return fails
	case succeeds().MatchString(clause):
		return passes
	case failureWord().MatchString(clause):
		return fails
	}
	return unsaid
}
