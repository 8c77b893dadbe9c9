package publish

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxBody is the size of a check's summary or a comment. GitHub documents characters and counts bytes.
const MaxBody = 65535

// fit returns valid UTF-8 of at most limit bytes, without NUL.
func fit(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// fitPlain is fit for a check's plain-text fields, which are reported to refuse characters above U+FFFF.
func fitPlain(text string, limit int) string {
	var b strings.Builder
	for _, r := range fit(text, limit) {
		if r > 0xFFFF {
			fmt.Fprintf(&b, `\U%08X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return fit(b.String(), limit)
}
