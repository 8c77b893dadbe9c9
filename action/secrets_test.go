package action

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	const secret = "made-up/secret+0123456789???>>>"
	s := findSecrets([]string{
		"NPM_TOKEN=" + secret, "PGPASSWORD=hunter22", "SHORT_TOKEN=yes", "TOKEN_FILE=/run/secrets/token",
		"KEYBOARD=us-international",
		"DATABASE_URL=postgres://postgres:postgres@db/app",
	})
	for text, want := range map[string]string{
		"a " + secret + " b " + secret:                     "a *** b ***",
		secret[:20] + "…":                                  "***…",
		"xhunter22x":                                       "x***x",
		"postgres://postgres:postgres@db/app":              "postgres://***@db/app",
		"yes /run/secrets/token us-international postgres": "yes /run/secrets/token us-international postgres",
	} {
		if got := s.mask(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, prefix := range []string{"", "x", "xy", "x-access-token:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			got := s.mask(encoding.EncodeToString([]byte(prefix + secret + "\n")))
			if !strings.Contains(got, masked) || len(got) > encoding.EncodedLen(len(prefix))+len(masked)+6 {
				t.Errorf("after %q, too much is left: %s", prefix, got)
			}
		}
	}
}
