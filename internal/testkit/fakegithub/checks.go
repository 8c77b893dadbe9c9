package fakegithub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Check is a check run.
type Check struct {
	ID                             int64
	Name, Head, Status, Conclusion string
	Title, Summary                 string
	Annotations                    []Annotation
	Batches                        []int // how many annotations each request brought
	externalID                     string
}

// Annotation is a check run's message on a line.
type Annotation struct {
	Path    string `json:"path"`
	Line    int    `json:"start_line"`
	EndLine int    `json:"end_line"`
	Level   string `json:"annotation_level"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

type checkRequest struct {
	Name               *string
	Status, Conclusion string
	Head               string `json:"head_sha"`
	ExternalID         string `json:"external_id"`
	Output             *struct {
		Title, Summary, Text string
		Annotations          []Annotation
	}
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// Checks returns the check runs, oldest first.
func (s *Server) Checks() []Check { return copies(s, &s.checks) }

func (s *Server) routeChecks() {
	s.routeRepo("POST", "/check-runs", func(c call) any { return s.writeCheck(c, &Check{Status: "queued"}) })
	s.routeRepo("PATCH", "/check-runs/{id}", s.onCheck(s.writeCheck))
	s.routeRepo("GET", "/check-runs/{id}", s.onCheck(func(_ call, check *Check) any { return check.json() }))
	s.routeRepo("GET", "/commits/{ref}/check-runs", func(c call) any {
		var runs []object
		for _, check := range slices.Backward(s.checks) {
			if check.Head == c.PathValue("ref") && cmp.Or(c.FormValue("check_name"), check.Name) == check.Name {
				runs = append(runs, check.json())
			}
		}
		return object{"total_count": len(runs), "check_runs": c.page(runs)}
	})
}

func (s *Server) onCheck(handle func(call, *Check) any) func(call) any {
	return func(c call) any {
		for _, check := range s.checks {
			if check.ID == c.number("id") {
				return handle(c, check)
			}
		}
		return notFound
	}
}

func (s *Server) writeCheck(c call, check *Check) any {
	if !c.account.isApp() {
		return refusal{forbidden.status, "You must authenticate via a GitHub App."}
	}
	var request checkRequest
	if problem := cmp.Or(c.decode(&request), request.problem()); problem != "" {
		return invalid("%s", problem)
	}
	if check.ID == 0 {
		if request.Name == nil || !commitID.MatchString(request.Head) {
			return invalid("a check run needs a name and a commit, not %q", request.Head)
		}
		check.ID, check.Name, check.Head, check.externalID = s.newID(), *request.Name, request.Head, request.ExternalID
		s.checks = append(s.checks, check)
	}
	check.Status = cmp.Or(request.Status, check.Status)
	if request.Conclusion != "" {
		check.Status, check.Conclusion = "completed", request.Conclusion
	}
	if o := request.Output; o != nil {
		check.Title, check.Summary = o.Title, o.Summary
		check.Annotations, check.Batches = append(check.Annotations, o.Annotations...), append(check.Batches,
			len(o.Annotations))
	}
	return check.json()
}

func (r *checkRequest) problem() string {
	conclusions := []string{"", "success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"}
	switch o := r.Output; {
	case r.Name != nil && *r.Name == "":
		return "the name is empty"
	case !slices.Contains(conclusions, r.Conclusion), r.Status == "completed" && r.Conclusion == "":
		return "a bad conclusion: " + r.Conclusion
	case o == nil:
		return ""
	case o.Title == "" || o.Summary == "":
		return "an output needs a title and a summary"
	case len(o.Summary) > 65535 || len(o.Text) > 65535:
		return "the summary or text is over 65535 bytes"
	case len(o.Annotations) > 50:
		return "more than 50 annotations"
	}
	for _, a := range r.Output.Annotations {
		switch {
		case a.Path == "" || a.Message == "" || a.Line < 1 || a.EndLine < a.Line:
			return "an annotation needs a path, lines and a message"
		case !slices.Contains([]string{"notice", "warning", "failure"}, a.Level):
			return "a bad annotation level: " + a.Level
		case utf8.RuneCountInString(a.Title) > 255 || len(a.Message) > 64000:
			return "an annotation is too long"
		case strings.ContainsFunc(a.Title+a.Message, func(r rune) bool { return r > 0xFFFF }):
			return "an annotation holds a character above U+FFFF"
		}
	}
	return ""
}

func (c *Check) json() object {
	return object{
		"id": c.ID, "name": c.Name, "head_sha": c.Head, "external_id": c.externalID, "status": c.Status,
		"output": object{"annotations_count": len(c.Annotations)},
	}
}
