package verifier

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// oneLine makes someone else's words fit in a message.
func oneLine(text string) string { return provider.OneLine(text) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// bothEnds shortens output in the middle, since some programs print their error first and some last.
func bothEnds(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return clip(text, limit/3) + strings.ToValidUTF8(text[len(text)-limit*2/3:], "")
}

// sentence gives a clause the form of a finding's text.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}

// digest identifies what a model is shown.
func digest(parts ...any) string {
	data, _ := json.Marshal(parts) // strings and finite numbers always encode
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
