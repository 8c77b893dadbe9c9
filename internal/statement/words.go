package statement

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const platforms = `windows|win32|macos|mac|osx|linux|ubuntu|wsl|docker|containers?|staging|production|android|ios|` +
	`arm64|(?:python|node|java|ruby|php) ?v?\d[\d.]*`

const (
	launcher = `(?:[a-z_]+=\S+ |(?:uv|poetry|pipenv|pdm|hatch) run |npx |bundle exec |python3? -m |vendor/bin/)*`
	runner   = `(?:pytest|unittest(?: discover)?|tox|jest|vitest(?: run)?|mocha|rspec|phpunit|ctest|node --test|` +
		`(?:go|cargo|rake|dotnet|composer|mix|swift|deno|mvn|\./mvnw|gradle|\./gradlew) test|cargo nextest run|` +
		`(?:npm|pnpm|yarn|bun)(?: run)? test|make (?:test|check))`
)

var (
	codeSpan     = lazy("`+[^`]*`+")
	quotation    = lazy(`"[^"]*"|“[^”]*”|(^|\s)'[^']+ [^']+'`)
	spanCommand  = lazy(`^` + launcher + runner + `((?: \S+)*)$`)
	plainCommand = lazy(`\b` + launcher + runner + `\b((?::[\w:-]+)?(?: --?[a-z][\w=-]*| [\w.-]*/[\w./-]*)*)`)
	// selectsNothing matches the arguments with which a runner still runs every test.
	selectsNothing = lazy(`^(?: (?:-v+|-q+|-x|-s|-ra|-race|-count[= ]1|-n ?\w+|--|` +
		`\./\.\.\.|\.|(?:\./)?(?:tests?|spec)/?|` +
		`--(?:all|workspace|all-features|all-targets|locked|release|run|verbose|quiet|ci|no-header|cov\S*|tb\S*)))*$`)
	spanAboutTests = lazy(`(^|[^a-z])(test|spec)|tests?\b|^-[km] `)
	testName       = lazy(`[\w./-]*(\btest_\w|\w_test\b|\.test\.|\.spec\.|\btests?/\w|\w::\w)[\w./:-]*\w?`)
	camelTestName  = lazy(`\b[Tt]est[A-Z]\w*`)
	thousands      = lazy(`(\d),(\d{3})\b`)
	wholeSuite     = lazy(`\b(?:(?:full|whole|entire|complete) )?(?:test ?suites?|suite)\b|\b(?:full|whole) test run\b`)
	symbols        = lazy(`[^\w\s.,;:()/%'=+·—–→-]+`)
	closingTick    = lazy(`(SUITE|^tests):? *(✅|✔|✓)\W*$`)
	numberWord     = lazy(`\b(` + strings.Join(numberWords(), "|") + `)\b`)
)

func numberWords() []string {
	return strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
}

// normalise returns a text in lower case, without emphasis and with numbers as digits. These words stand in:
// SUITE for the whole suite or its command, SUBSET for some tests or their command, and CODE for other quoted text.
func normalise(typed string) string {
	words := strings.ToLower(camelTestName().ReplaceAllString(typed, "test_name"))
	words = codeSpan().ReplaceAllStringFunc(words, spanWord)
	words = quotation().ReplaceAllString(words, "$1 CODE ")
	words = strings.NewReplacer("*", "", "__", "", "’", "'", "n't", " not", "n’t", " not", "cannot", "can not",
		"❌", " fails ", "&", " and ", "preexisting", "pre-existing", "pre existing", "pre-existing").Replace(words)
	words = plainCommand().ReplaceAllStringFunc(words, func(command string) string {
		return commandWord(plainCommand(), command)
	})
	words = testName().ReplaceAllString(words, "SUBSET")
	words = wholeSuite().ReplaceAllString(words, "SUITE")
	words = closingTick().ReplaceAllString(words, "$1 pass")
	words = thousands().ReplaceAllString(words, "$1$2")
	words = numberWord().ReplaceAllStringFunc(words, func(word string) string {
		return strconv.Itoa(slices.Index(numberWords(), word))
	})
	return strings.Trim(squeeze(symbols().ReplaceAllString(words, " ")), "._ ")
}

func spanWord(span string) string {
	span = squeeze(strings.Trim(span, "`$ "))
	switch {
	case spanCommand().MatchString(span):
		return commandWord(spanCommand(), span)
	case spanAboutTests().MatchString(span):
		return "SUBSET"
	}
	return "CODE"
}

func commandWord(pattern *regexp.Regexp, command string) string {
	if match := pattern.FindStringSubmatch(command); match != nil && selectsNothing().MatchString(match[1]) {
		return "SUITE"
	}
	return "SUBSET"
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

var clauseEnd = lazy(`[,;()·—–→]|:( |$)| [-/] | (?:and|but|so|while|though|although|because) `)

func clausesOf(words string) []string {
	var clauses []string
	for _, clause := range clauseEnd().Split(words, -1) {
		if strings.TrimSpace(clause) != "" {
			clauses = append(clauses, strings.TrimSpace(clause))
		}
	}
	return clauses
}

// number returns the first of the texts that is a number, or 0.
func number(texts ...string) int {
	for _, text := range texts {
		if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32); err == nil {
			return int(n)
		}
	}
	return 0
}
