package report

import (
	"fmt"
	"strings"
)

// section is a part of the Markdown report whose entries can be shortened or left out.
type section struct {
	open, close string // around the entries, if any is shown
	noun        string // an entry, in the note on what was left out
	size        int
	// entry renders one entry. Only the entries that may fit are asked for.
	entry func(i int, brief bool) string
	// minor entries get only the room that all the others leave.
	minor bool

	shown []string
	full  int // how many of those are in full
}

// note says what is missing from the section.
func (s *section) note(shown, full int) string {
	var parts []string
	if shown < s.size {
		parts = append(parts, count(s.size-shown, s.noun)+" left out")
	}
	if full < shown {
		parts = append(parts, "the details of "+count(shown-full, s.noun)+" left out")
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("_For lack of room: %s. The results file has them all._\n\n", joinWithAnd(parts))
}

// grow adds entries up to the n-th while they fit, and returns the room that is left.
func (s *section) grow(n int, brief bool, room int) int {
	for i := len(s.shown); i < min(n, s.size); i++ {
		text, cost := s.entry(i, brief), 0
		if i == 0 {
			cost = len(s.open) + len(s.close)
		}
		cost += len(text)
		if cost > room {
			break
		}
		s.shown, room = append(s.shown, text), room-cost
		if !brief && s.full == i {
			s.full++
		}
	}
	return room
}

// expand gives brief entries their details while they fit.
func (s *section) expand(room int) int {
	for ; s.full < len(s.shown); s.full++ {
		text := s.entry(s.full, false)
		cost := len(text) - len(s.shown[s.full])
		if cost > room {
			break
		}
		s.shown[s.full], room = text, room-cost
	}
	return room
}

func (s *section) String() string {
	note := s.note(len(s.shown), s.full)
	if len(s.shown) == 0 {
		return note
	}
	return s.open + strings.Join(s.shown, "") + s.close + note
}

// fit shares room among sections, given from the most important. The first few
// entries of each come in full, then as many others as can be named, then their
// details. It reports false if there is no room even to say what is left out.
func fit(sections []*section, room int) bool {
	for _, s := range sections {
		if s.size > 0 {
			longest := s.note(s.size, 0) + fmt.Sprintf("%d %ss left out and ", s.size, s.noun)
			room -= len(longest)
		}
	}
	if room < 0 {
		return false
	}
	const firstFew = 3
	for _, step := range []func(*section) int{
		func(s *section) int { return s.grow(1, true, room) },
		func(s *section) int { return s.expand(room) },
		func(s *section) int { return s.grow(firstFew, false, room) },
		func(s *section) int { return s.grow(s.size, true, room) },
		func(s *section) int { return s.expand(room) },
	} {
		for _, s := range sections {
			if !s.minor {
				room = step(s)
			}
		}
	}
	for _, s := range sections {
		if s.minor {
			room = s.grow(s.size, false, room)
		}
	}
	return true
}
