package statement

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

const (
	// maxBytes is the longest description that GitHub takes.
	maxBytes = 64 << 10
	// wrappedWidth is the length from which a line is taken to go on in the next, as in a commit message.
	wrappedWidth = 60
)

// sentence is one sentence in the author's own voice.
type sentence struct {
	typed string
	words string // see normalise
	// elsewhere is set under a heading or a lead-in that is about another revision, machine or set of tests.
	elsewhere bool
}

var (
	otherSetting = lazy(`\b(before|baseline|previous(ly)?|expected|acceptance|criteria|todo|to do|next steps?|` +
		`steps|how to|reproduc\w+|follow-?ups?|goals?|requirements?|definition of done|example|` +
		`on (main|master)|` + platforms + `|SUBSET)\b`)
	stepsTaken  = lazy(`\b(verification|validation) steps\b|\bsteps (taken|performed|run)\b`)
	checkbox    = lazy(`^\[([ xX])\]\s*`)
	hiddenText  = lazy(`(?s)<!--.*?-->|~~[^~\n]+~~`)
	startsLower = lazy(`^[a-z]`)
)

func isOtherSetting(title string) bool {
	return otherSetting().MatchString(stepsTaken().ReplaceAllString(normalise(title), ""))
}

// visible returns a text without its comments and what is struck out.
func visible(markdown string) string {
	markdown = strings.ToValidUTF8(markdown[:min(len(markdown), maxBytes)], "")
	return hiddenText().ReplaceAllString(strings.ReplaceAll(markdown, "\r\n", "\n"), "")
}

// sentencesOf leaves out code blocks, quotations, tables, HTML and unchecked boxes.
func sentencesOf(markdown string) []*sentence {
	r := reader{source: []byte(markdown)}
	r.readBlocks(goldmark.DefaultParser().Parse(text.NewReader(r.source)), false)
	return r.sentences
}

type reader struct {
	source    []byte
	sentences []*sentence
}

func (r *reader) readBlocks(parent ast.Node, elsewhere bool) {
	otherSection := 0 // the level of the heading of a section that is about something else
	ledElsewhere := false
	for block := parent.FirstChild(); block != nil; block = block.NextSibling() {
		inherited := elsewhere || otherSection > 0
		switch block := block.(type) {
		case *ast.Heading:
			if block.Level <= otherSection {
				otherSection = 0
			}
			title := strings.Join(r.linesOf(block), " ")
			if otherSection == 0 && isOtherSetting(title) {
				otherSection = block.Level
			}
			r.add(title, elsewhere || otherSection > 0)
			ledElsewhere = false
		case *ast.Paragraph, *ast.TextBlock:
			ledElsewhere = r.readLines(r.linesOf(block), inherited, ledElsewhere)
		case *ast.List, *ast.ListItem:
			r.readBlocks(block, inherited || ledElsewhere)
			ledElsewhere = false
		default:
			ledElsewhere = false
		}
	}
}

// readLines reports whether the last line leads in to something that is about another setting.
func (r *reader) readLines(lines []string, elsewhere, ledElsewhere bool) (leadsElsewhere bool) {
	for _, line := range lines {
		box := checkbox().FindStringSubmatch(line)
		if box != nil && box[1] == " " {
			return true
		}
		line = checkbox().ReplaceAllString(line, "")
		if strings.HasPrefix(line, "|") {
			continue
		}
		r.add(line, elsewhere || ledElsewhere)
		isTitle := strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
		leadsElsewhere = false
		if isTitle || strings.HasSuffix(strings.TrimRight(line, "*_"), ":") {
			leadsElsewhere = isOtherSetting(line)
			ledElsewhere = leadsElsewhere
		}
	}
	return leadsElsewhere
}

// linesOf returns a block's lines, with those joined that were only wrapped.
func (r *reader) linesOf(block ast.Node) []string {
	var lines []string
	wasLong := false
	for i := range block.Lines().Len() {
		segment := block.Lines().At(i)
		line := strings.TrimSpace(string(segment.Value(r.source)))
		if i > 0 && !strings.HasPrefix(line, "|") && (wasLong || startsLower().MatchString(line)) {
			lines[len(lines)-1] += " " + line
		} else {
			lines = append(lines, line)
		}
		wasLong = len(line) >= wrappedWidth && !strings.HasSuffix(line, ":")
	}
	return lines
}

var sentenceEnd = lazy("`[^`]*`" + `|"[^"]*"|“[^”]*”|\b(?:e\.g|i\.e|vs)\.|[.!?][*_)]*\s`)

func (r *reader) add(line string, elsewhere bool) {
	line += " "
	start := 0
	for _, at := range append(sentenceEnd().FindAllStringIndex(line, -1), []int{len(line) - 1, len(line)}) {
		if !strings.ContainsRune(".!? ", rune(line[at[0]])) || at[1] <= start {
			continue
		}
		typed := strings.TrimSpace(line[start:at[1]])
		start = at[1]
		if typed != "" && !strings.HasSuffix(typed, "?") {
			r.sentences = append(r.sentences, newSentence(typed, elsewhere))
		}
	}
}

// newSentence gives no words to a sentence that no pattern could match, which saves most of the time.
func newSentence(typed string, elsewhere bool) *sentence {
	const stems = "test spec suite pass fail green red bro break regress exist compil build error " +
		"fix resol correct repair work good fine scope check jest tox mocha phpunit ❌"
	s, lower := &sentence{typed: typed, elsewhere: elsewhere}, strings.ToLower(typed)
	for stem := range strings.FieldsSeq(stems) {
		if strings.Contains(lower, stem) {
			s.words = normalise(typed)
			break
		}
	}
	return s
}

// names reports whether the sentence holds a name, as a whole word.
func (s *sentence) names(name string) bool {
	const shortest = 3
	if len(name) < shortest {
		return false
	}
	pattern, err := regexp.Compile(`(?i)(^|\W)` + regexp.QuoteMeta(name) + `($|\W)`)
	return err == nil && pattern.MatchString(s.typed)
}
