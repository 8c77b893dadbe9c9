package lang

import "regexp"

var (
	testCall       = regexp.MustCompile(`\b(?:test|it|specify)(?:\.\w+)*\s*[(\x60]`)
	pythonTest     = regexp.MustCompile(`^\s*(?:async )?def (test\w*)\(`)
	pythonIndirect = regexp.MustCompile(`^\s+class \w*Test|\b(?:setattr|globals|type)\(.*[tT]est`)
)

// TestTitles returns the titles that a Python or JavaScript file gives its tests.
// complete is false if the file may also make tests in another way, such as with a computed title.
func (l Language) TestTitles(lines []string) (titles []string, complete bool) {
	if l != Python && l != JavaScript {
		return nil, false
	}
	for _, line := range lines {
		switch {
		case !mayNameTest(line):
		case l == JavaScript:
			written := l.titlesOn(line)
			if len(written) != len(testCall.FindAllString(line, -1)) {
				return nil, false
			}
			titles = append(titles, written...)
		case pythonIndirect.MatchString(line):
			return nil, false
		case pythonTest.MatchString(line):
			titles = append(titles, pythonTest.FindStringSubmatch(line)[1])
		}
	}
	return titles, true
}
