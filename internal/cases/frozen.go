package cases

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// FrozenDir holds a folder of case files for each artifact.
const FrozenDir = ".earnedpass/cases"

// FrozenID returns the artifact and the id that a case file's path gives.
// ok is false for any other file, an editor's hidden copy included.
func FrozenID(name string) (artifact, id string, ok bool) {
	below, inside := strings.CutPrefix(name, FrozenDir+"/")
	ending := path.Ext(below)
	switch strings.ToLower(ending) {
	case ".yml", ".yaml", ".json":
		id = norm.NFC.String(strings.TrimSuffix(below, ending))
		return path.Dir(id), id, inside && !strings.HasPrefix(path.Base(below), ".")
	}
	return "", "", false
}

// LoadFrozen reads one frozen case.
func LoadFrozen(files *snapshot.Snapshot, name string) (Entry, error) {
	data, err := files.Read(name, input.MaxCaseBytes)
	if err != nil {
		return Entry{}, err
	}
	c, err := ParseFrozen(name, data)
	_, id, _ := FrozenID(name)
	return Entry{ID: id, Path: name, Line: 1, Case: c}, err
}

// Slug makes a short file name of some words, or returns fallback if they have no letters.
func Slug(words, fallback string) string {
	const maxBytes = 40
	slug := ""
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(norm.NFC.String(strings.ToLower(words)), separates) {
		if slug != "" && len(slug)+len(word) >= maxBytes {
			break
		}
		slug += "-" + strings.ToValidUTF8(word[:min(len(word), maxBytes)], "")
	}
	if slug == "" {
		return fallback
	}
	return slug[1:]
}

// Resolve returns the one id that name stands for: the id itself, or a suffix
// that only it has, or a frozen case's number.
func Resolve(name string, ids []string) (string, error) {
	name = norm.NFC.String(name)
	for _, fits := range []func(id string) bool{
		func(id string) bool { return id == name },
		func(id string) bool { return strings.HasSuffix(id, "/"+name) },
		func(id string) bool { return name != "" && strings.HasSuffix(id, name) },
		func(id string) bool { return strings.Contains("/"+id, "/"+name+"-") },
	} {
		var found []string
		for _, id := range ids {
			if fits(id) {
				found = append(found, id)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return "", &input.Error{
				Problem: fmt.Sprintf("%q names %d cases, among them %s and %s", name, len(found), found[0], found[1]),
				Fix:     "give more of the id",
			}
		}
	}
	const listed = 20
	fault := &input.Error{Problem: fmt.Sprintf("no case is named %q", name)}
	if len(ids) > 0 {
		fault.Fix = input.Suggest(name, ids[:min(len(ids), listed)])
	}
	return "", fault
}
