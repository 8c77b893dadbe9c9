package fakegithub

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Pull is an open pull request.
type Pull struct {
	Number       int
	Head, Branch string
	From         string            // the head's repository; Repository if empty
	Patches      map[string]string // each changed file's hunks
	Messages     []string          // of its commits, oldest first
	Author       string
	MergedAs     string // the commit, once it is merged
}

// SetIssue opens an issue.
func (s *Server) SetIssue(number int, title, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issues[number] = object{"number": number, "title": title, "body": body}
}

// SetPull opens a pull request, or pushes to one.
func (s *Server) SetPull(p Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.From = cmp.Or(p.From, Repository)
	s.pulls[p.Number] = &p
}

// Reviews counts the submitted reviews, which nothing can delete.
func (s *Server) Reviews() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reviews
}

func (s *Server) routePulls() {
	s.routeRepo("GET", "/pulls", func(c call) any {
		var all []object
		for _, number := range slices.Sorted(maps.Keys(s.pulls)) {
			pull := s.pulls[number]
			owner, _, _ := strings.Cut(pull.From, "/")
			if head := c.FormValue("head"); head == "" || head == owner+":"+pull.Branch {
				all = append(all, pull.json())
			}
		}
		return c.page(all)
	})
	s.routeRepo("GET", "/pulls/{number}", s.onPull(func(_ call, pull *Pull) any { return pull.json() }))
	s.routeRepo("GET", "/pulls/{number}/files", s.onPull(func(c call, pull *Pull) any {
		var all []object
		for _, path := range slices.Sorted(maps.Keys(pull.Patches)) {
			all = append(all, object{"filename": path, "patch": pull.Patches[path]})
		}
		return c.page(all[:min(len(all), 3000)])
	}))
	s.routeRepo("GET", "/pulls/{number}/commits", s.onPull(func(c call, pull *Pull) any {
		var all []object
		for _, message := range pull.Messages {
			all = append(all, object{"commit": object{"message": message}})
		}
		return c.page(all[:min(len(all), 250)])
	}))
	s.routeRepo("GET", "/issues/{number}", func(c call) any {
		if issue, ok := s.issues[int(c.number("number"))]; ok {
			return issue
		}
		return notFound
	})
	s.routeRepo("POST", "/pulls/{number}/reviews", s.onPull(s.review))
}

func (s *Server) onPull(handle func(call, *Pull) any) func(call) any {
	return func(c call) any {
		if pull, ok := s.pulls[int(c.number("number"))]; ok {
			return handle(c, pull)
		}
		return notFound
	}
}

func (s *Server) review(c call, pull *Pull) any {
	var request struct {
		Commit      string `json:"commit_id"`
		Event, Body string
		Comments    []struct {
			Path, Side, Body string
			Line             int
		}
	}
	if problem := cmp.Or(c.decode(&request), bodyProblem(request.Body)); problem != "" {
		return invalid("%s", problem)
	}
	if request.Event != "COMMENT" || request.Commit != pull.Head {
		return invalid("the review would be pending, or on another commit")
	}
	for _, note := range request.Comments {
		if note.Side != "RIGHT" || !inDiff(pull.Patches[note.Path], note.Line) || bodyProblem(note.Body) != "" {
			return invalid("%s:%d is not in the diff, or its comment has a bad size", note.Path, note.Line)
		}
	}
	for _, note := range request.Comments {
		s.notes = append(s.notes, &Comment{
			ID:     s.newID(),
			Number: pull.Number,
			Author: c.account.Login,
			Body:   note.Body,
			Path:   note.Path,
			Line:   note.Line,
		})
	}
	s.reviews++
	return object{"id": s.newID()}
}

// inDiff walks the patch's lines, where the product reads only the hunks' headers.
func inDiff(patch string, line int) bool {
	at := 0
	for text := range strings.Lines(patch) {
		switch text[0] {
		case '@':
			start, _, _ := strings.Cut(strings.Fields(text)[2], ",")
			at, _ = strconv.Atoi(start)
		case '+', ' ':
			if at == line {
				return true
			}
			at++
		}
	}
	return false
}

func (p *Pull) json() object {
	return object{
		"number": p.Number,
		"state":  "open",
		"head":   object{"sha": p.Head, "ref": p.Branch, "repo": object{"full_name": p.From}},
	}
}
