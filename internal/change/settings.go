package change

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// setting is one entry of git's config.
type setting struct{ key, value string }

// settings are in git's order: a later one overrides an earlier one.
type settings []setting

func parseSettings(list []byte) (all settings) {
	for entry := range strings.FieldsFuncSeq(string(list), isNUL) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		all = append(all, setting{key, value})
	}
	return all
}

func (s settings) get(key string) (value string) {
	for _, one := range s {
		if one.key == key {
			value = one.value
		}
	}
	return value
}

func (s settings) startingWith(prefixes ...string) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(one.key, prefix) })
	})
}

// isPartial reports whether the clone left objects on the server.
func (s settings) isPartial() bool {
	return s.get("extensions.partialclone") != "" ||
		slices.ContainsFunc(s, func(one setting) bool { return strings.HasSuffix(one.key, ".promisor") })
}

// rewrites reports whether a filter of this name makes the checked-out file differ from what git stores.
func (s settings) rewrites(filter string) bool {
	smudge := s.get("filter." + filter + ".smudge")
	return s.get("filter."+filter+".process") != "" || smudge != "" && smudge != "cat"
}

// withoutFilters turns off every filter. A change picks filters through .gitattributes,
// and a filter's command may be a script that the change edits.
func (s settings) withoutFilters() settings {
	var off settings
	for _, one := range s.startingWith("filter.") {
		if strings.HasSuffix(one.key, ".required") {
			off = append(off, setting{one.key, "false"})
		} else {
			off = append(off, setting{one.key, ""})
		}
	}
	return off
}

// variable passes the settings in the environment, after any that are there, which keeps them off the
// command line and the disk. Its form is the one that git 2.30 reads too.
func (s settings) variable(environ []string) string {
	const name = "GIT_CONFIG_PARAMETERS"
	all := []string{input.Getenv(environ, name)}
	for _, one := range s {
		all = append(all, "'"+strings.ReplaceAll(one.key+"="+one.value, "'", `'\''`)+"'")
	}
	return name + "=" + strings.TrimSpace(strings.Join(all, " "))
}
