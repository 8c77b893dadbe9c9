package lang_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// computedTitles gives, for some code, the line and the fit of each test that can be called "fig has 3".
func computedTitles() map[string][][2]int {
	return map[string][][2]int{
		"it(`${word} has ${n}`, () => {":                            {{1, 5}},
		"test.serial(word + ' has ' + n, async (t) => {":            {{1, 5}},
		"it(\n  `${word} has ${n}`,\n  () => {":                     {{1, 5}},
		"it.each([\n  ['a', 1],\n])('%s has %i', (word, n) => {":    {{3, 5}},
		"test.each([['a, (', 1]])('%s has %i', function (w, n) {":   {{1, 5}},
		"test.each`\n  word | n\n`('$word has $n', ({ word }) => {": {{3, 5}},
		"test(row.title, macro, row)":                               {{1, 0}},
		"it(`${word} lacks ${n}`, () => {":                          {{1, -1}},
		"it(`${n} has fig`, () => {":                                {{1, -1}},
		"it('fig has 3', () => {":                                   nil,
		"pattern.test(word, () => {":                                nil,
		"split(word, () => {":                                       nil,
	}
}

func TestComputedTitles(t *testing.T) {
	for code, want := range computedTitles() {
		var got [][2]int
		for _, c := range lang.ComputedTitles(strings.Split(code, "\n")) {
			got = append(got, [2]int{c.Line, c.Fit("fig has 3")})
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", code, got, want)
		}
	}
}

func FuzzComputedTitles(f *testing.F) {
	for code := range computedTitles() {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		lines := strings.Split(code, "\n")
		for _, c := range lang.ComputedTitles(lines) {
			if c.Line < 1 || c.Line > len(lines) || c.Fit(strings.Join(c.Fixed, "")) < 0 {
				t.Fatalf("%+v is not in %d lines, or does not fit its own texts", c, len(lines))
			}
		}
	})
}
