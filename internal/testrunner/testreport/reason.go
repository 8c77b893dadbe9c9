package testreport

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Sizes in bytes, past which the middle of a text is left out.
const (
	maxReason = 700
	maxValue  = 240
	maxLead   = 160 // of the words before the values
)

var (
	// endOfWords matches the first line that is no longer part of a failure's own words.
	endOfWords = regexp.MustCompile(`^\s*(?:at \S|File "|❯ |goroutine \d|stack:|stack backtrace|note: run with|` +
		`Test: +\t|--- FAIL|\S+\.go:\d+: |\S+:\d+(?::in .*|: \w+)?$)`)
	// unfinished matches a first line that only announces the values, or shortens them.
	unfinished = regexp.MustCompile(`(?::|Failure|identical\.|equal\.)$|\.\.\.|…|\[\d+ chars\]|\bexpect\(`)
	// filler matches the lines with which runners point at a difference, or advertise their flags.
	filler = regexp.MustCompile(`^(?:\? |[\^~ ]*$|@@ |\.\.\.$|Omitting \d|Skipping \d|Use -v|Diff is \d|` +
		`\.\.\.Full output truncated)`)
	// saysUnequal matches a first line that says no more than "got" and "want" do.
	saysUnequal = regexp.MustCompile(`^(?:\w*Error(?: \[\w+\])?: )?(?:Expected values to be strictly (?:deep-)?equal|` +
		`expect\(received\)\.to(?:Be|Equal|StrictEqual)\(|Not equal:|expected .*[^t] to (?:deeply |strictly )?equal |` +
		`expected .*[^t] to be .*Object\.is equality|Failed asserting that two \w+ are (?:identical|equal))|Error:$`)
	nodeField   = regexp.MustCompile(`^(?:code|name|operator): '`)
	testifyLine = regexp.MustCompile(`(?m)^\s*Error: +\t(.*)`)

	wantLabel  = regexp.MustCompile(`(?i)^(?:expected|wanted|want)(?: \w+){0,2} *:(?:\s+|$)`)
	gotLabel   = regexp.MustCompile(`(?i)^(?:actual|received|got|but was|but)(?: \w+){0,2} *:(?:\s+was\s+|\s+|$)`)
	leftLabel  = regexp.MustCompile(`^left: `)
	rightLabel = regexp.MustCompile(`^right: `)
	// legend matches the line that says which side a diff's minus sign marks.
	legend    = regexp.MustCompile(`(?i)(?:^|[ (])-+ ?(expected|want|actual|got|received)\b`)
	plusTitle = regexp.MustCompile(`(?i)^\++ ?(?:expected|actual|received)\b[ +\d]*$`)
	diffLine  = regexp.MustCompile(`^[-+]`)
	whereLine = regexp.MustCompile(`^\+ +(?:where|and) `)
	// address matches where Python says that an object is, which differs from run to run.
	address = regexp.MustCompile(` at 0x[0-9a-f]+>`)
)

// Reason says in one line why a test failed. It is Message, with the wanted and the received
// values where the runner printed those only on later lines.
func (t *Test) Reason() string { return address.ReplaceAllString(t.reason(), ">") }

func (t *Test) reason() string {
	if t.Status != Failed || t.Inherited || t.StandIn {
		return t.Message
	}
	if !t.Assertion && !strings.HasSuffix(t.Message, ":") {
		return t.Message
	}
	w := t.words()
	values, arePair := w.values()
	lead := strings.TrimRight(shorten(w.first, maxLead), ".: ")
	switch {
	case values == "":
		return shorten(w.first, maxReason)
	case !arePair:
		return shorten(lead+": "+values, maxReason)
	case w.startsWithLabel(), saysUnequal.MatchString(w.first):
		return values
	}
	return values + " (" + lead + ")"
}

// words are what a runner said of a failure, without its source code and its stack trace.
type words struct {
	first string
	rest  []string // trimmed
	// continues is set where the layout shows that rest belongs to the first line.
	continues bool
}

func (t *Test) words() words {
	w := words{first: t.Message}
	if match := testifyLine.FindStringSubmatch(t.Detail); match != nil && strings.HasPrefix(w.first, "Error Trace:") {
		w.first = strings.TrimSpace(match[1])
	}
	lines, isPytest := pytestErrorLines(t.Detail)
	start := strings.TrimSuffix(w.first, "...")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, start) })
	if at < 0 && !unfinished.MatchString(w.first) || start == "" {
		return w
	}
	if at >= 0 && len(w.first) > maxMessage {
		_, rest, _ := strings.Cut(lines[at], start)
		w.first = start + rest
	}
	if at < 0 && w.startsWithLabel() { // its values were joined, and then cut
		w.first = "Error:"
	}
	for _, line := range lines[at+1:] {
		if endOfWords.MatchString(line) {
			break
		}
		if text := strings.TrimSpace(line); !filler.MatchString(text) {
			isIndented := at >= 0 && len(w.rest) == 0 && indentOf(line) > indentOf(lines[at])
			w.continues = w.continues || isPytest || isIndented
			w.rest = append(w.rest, text)
		}
	}
	// Where the first line was made by joining the others, they add nothing but the values' labels.
	w.continues = w.continues || at >= 0 && unfinished.MatchString(w.first)
	return w
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// pytestErrorLines returns the lines that pytest marks with an E, or else all lines.
func pytestErrorLines(detail string) (lines []string, marked bool) {
	all := strings.Split(detail, "\n")
	for _, line := range all {
		if text, ok := strings.CutPrefix(line, "E   "); ok {
			lines = append(lines, text)
		}
	}
	if len(lines) == 0 {
		return all, false
	}
	return lines, true
}

func (w words) startsWithLabel() bool {
	return wantLabel.MatchString(w.first) || gotLabel.MatchString(w.first)
}

// values returns what the first line lacks, or "". It is a pair of values, or else the runner's later words.
func (w words) values() (text string, isPair bool) {
	lines := append([]string{w.first}, w.rest...)
	want, got := labelled(lines, wantLabel, false), labelled(lines, gotLabel, false)
	// Node reports any falsy value as false against true, and quotes the expression.
	if want != "" && got != "" && !strings.Contains(w.first, "falsy value") {
		isKnown := !unfinished.MatchString(w.first) && strings.Contains(w.first, want) && strings.Contains(w.first, got)
		if isKnown {
			return "", false
		}
		return pair("got", got, "want", want), true
	}
	if left, right := labelled(lines, leftLabel, false), labelled(lines, rightLabel, false); left != "" && right != "" {
		return pair("left", left, "right", right), true
	}
	// Vitest prints no diff of values of two types, but each under its heading.
	if from, to := slices.Index(lines, "- Expected:"), slices.Index(lines, "+ Received:"); 0 <= from && from < to {
		return pair("got", strings.Join(lines[to+1:], " "), "want", strings.Join(lines[from+1:to], " ")), true
	}
	if want, got, ok := sidesOfDiff(lines); ok {
		return pair("got", got, "want", want), true
	}
	if w.continues && !w.startsWithLabel() {
		return w.continuation(), false
	}
	want, got = labelled(lines, wantLabel, true), labelled(lines, gotLabel, true)
	if want != "" && got != "" {
		return pair("got", got, "want", want), true
	}
	return "", false
}

// labelled returns the value after the first line that has the label. With below, it may be on the next lines.
func labelled(lines []string, label *regexp.Regexp, below bool) string {
	at := slices.IndexFunc(lines, label.MatchString)
	if at < 0 {
		return ""
	}
	value := strings.TrimSuffix(label.ReplaceAllString(lines[at], ""), "|-") // YAML's mark of a block
	if value != "" || !below {
		return value
	}
	return joinUntil(lines[at+1:], wantLabel, gotLabel, nodeField)
}

func joinUntil(lines []string, ends ...*regexp.Regexp) string {
	for _, end := range ends {
		if at := slices.IndexFunc(lines, end.MatchString); at >= 0 {
			lines = lines[:at]
		}
	}
	return strings.Join(lines, " ")
}

// sidesOfDiff returns the lines that differ, where a legend says which sign marks the wanted ones.
func sidesOfDiff(lines []string) (want, got string, ok bool) {
	at := slices.IndexFunc(lines, legend.MatchString)
	if at < 0 {
		return "", "", false
	}
	sides := map[byte][]string{}
	for _, line := range lines[at+1:] {
		if diffLine.MatchString(line) && !plusTitle.MatchString(line) {
			sides[line[0]] = append(sides[line[0]], strings.TrimSpace(line[1:]))
		}
	}
	side := func(sign byte) string {
		if len(sides[sign]) == 0 {
			return "nothing there"
		}
		return strings.TrimSuffix(strings.Join(sides[sign], " "), ",")
	}
	want, got = side('-'), side('+')
	if minus := strings.ToLower(legend.FindStringSubmatch(lines[at])[1]); minus != "expected" && minus != "want" {
		want, got = got, want
	}
	return want, got, len(sides) > 0
}

// continuation joins the later lines. Of a diff it keeps only those that differ.
func (w words) continuation() string {
	differing := slices.DeleteFunc(slices.Clone(w.rest), func(line string) bool {
		return !strings.HasPrefix(line, "- ") && !strings.HasPrefix(line, "+ ") || whereLine.MatchString(line)
	})
	if len(differing) > 0 {
		return strings.Join(strings.Fields(strings.Join(differing, " ")), " ")
	}
	lines := slices.Clone(w.rest)
	for i, line := range lines {
		if whereLine.MatchString(line) {
			lines[i] = strings.TrimLeft(line, "+ ")
		}
	}
	return joinUntil(lines, nodeField)
}

// pair words two values. Of long ones it drops the start that they share, which would hide their difference.
func pair(firstName, first, secondName, second string) string {
	const context = 20
	same := 0
	for same < min(len(first), len(second)) && first[same] == second[same] {
		same++
	}
	if same > 2*context && max(len(first), len(second)) > 3*context {
		from := runeStart(first, same-context)
		first, second = "…"+first[from:], "…"+second[from:]
	}
	return firstName + " " + shorten(first, maxValue) + ", " + secondName + " " + shorten(second, maxValue)
}

// shorten leaves out the middle of a long text. Its end often holds the wanted value.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit/2)] + " … " + text[runeStart(text, len(text)-limit/2):]
}

func runeStart(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// AddVitestValues copies into a failure the values that vitest prints, and leaves out of its report.
func (t *Test) AddVitestValues(printed string) {
	_, failures, _ := strings.Cut(printed, "Failed Tests")
	_, entry, _ := strings.Cut(failures, Separator+t.Name+"\n")
	_, after, found := strings.Cut(entry, t.Message+"\n")
	values, _, _ := strings.Cut(after, " ❯ ")
	values = strings.TrimSpace(values)
	if found && values != "" && !strings.Contains(t.Detail, values) {
		t.Detail = Excerpt(strings.Replace(t.Detail, t.Message, t.Message+"\n"+values, 1))
	}
}
