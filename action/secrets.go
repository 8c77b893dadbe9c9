package action

import (
	"encoding/base64"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

const (
	// A shorter value would match ordinary text.
	minSecretBytes = 8
	// Any stretch of a secret this long is masked, so that one that was cut short or wrapped does not show.
	stretchBytes = 16
	masked       = "***"
)

// secrets masks known values. The runner does so in the log, but not in what we post or write.
type secrets struct {
	short     []string
	stretches map[string]bool
}

// findSecrets takes every variable that looks like a secret, which covers the
// inputs, the runner's own tokens, and whatever pass_env can hand to a case.
func findSecrets(environ []string) *secrets {
	secretName := regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|` +
		`(^|_)(KEY|PASS|PAT|AUTH))S?(_|$)`)
	namesSomething := regexp.MustCompile(`(?i)_(FILE|PATH|DIR|SOCK|URL|ID|NAME)$|^GIT_CONFIG_KEY_`)
	s := &secrets{stretches: map[string]bool{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		if secretName.MatchString(name) && !namesSomething.MatchString(name) {
			s.add(value)
		} else if u, err := url.Parse(value); err == nil && u.User != nil {
			// With its user, since a test database's password is often a common word.
			password, has := u.User.Password()
			if has {
				s.add(u.User.String())
			}
			if len(password) > minSecretBytes {
				s.add(password)
			}
		}
	}
	return s
}

func (s *secrets) add(value string) {
	if len(value) < minSecretBytes {
		return
	}
	forms := []string{value, url.QueryEscape(value)}
	// In base64 a value reads differently at each of three offsets, and its neighbours blur both ends.
	for offset := range 3 {
		data := append(make([]byte, offset), value...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			forms = append(forms, encoding.EncodeToString(data)[(offset*8+5)/6:len(data)*8/6])
		}
	}
	for _, form := range forms {
		if len(form) < stretchBytes {
			s.short = append(s.short, form)
		}
		for i := 0; i+stretchBytes <= len(form); i++ {
			s.stretches[form[i:i+stretchBytes]] = true
		}
	}
}

func (s *secrets) mask(text string) string {
	var b strings.Builder
	end := 0 // of what has been copied or masked
	for i := 0; i+stretchBytes <= len(text); i++ {
		if !s.stretches[text[i:i+stretchBytes]] {
			continue
		}
		if i > end || end == 0 {
			b.WriteString(text[end:i] + masked)
		}
		end = i + stretchBytes
	}
	if end > 0 {
		text = b.String() + text[end:]
	}
	for _, form := range s.short {
		text = strings.ReplaceAll(text, form, masked)
	}
	return text
}

// maskResults comes before any rendering, whose escapes would disguise a secret.
// It walks every field, so that a new one is covered without being listed.
func (s *secrets) maskResults(r *results.Results) { s.walk(reflect.ValueOf(r)) }

func (s *secrets) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		// A named type, such as a status, is one of our own words.
		if v.Type() == reflect.TypeFor[string]() && v.CanSet() {
			v.SetString(s.mask(v.String()))
		}
	case reflect.Pointer:
		s.walk(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			s.walk(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			s.walk(value)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		// These name a commit or a place, and must still do so if a variable such as CACHE_KEY holds the same.
		kept := []string{"Head", "PullHead", "Base", "Dir", "Path", "Shard", "Digests"}
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(kept, field.Name) {
				s.walk(value)
			}
		}
	}
}
