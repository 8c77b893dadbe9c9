package fakegithub

import (
	"cmp"
	"slices"
	"strings"
)

// Comment is a comment on a pull request's conversation, or with a Path on its diff.
type Comment struct {
	ID           int64
	Number       int
	Author, Body string
	Path         string
	Line         int
	ReplyTo      int64
}

// Comments returns the conversations' comments, oldest first.
func (s *Server) Comments() []Comment { return copies(s, &s.comments) }

// ReviewComments returns the comments on diffs, oldest first.
func (s *Server) ReviewComments() []Comment { return copies(s, &s.notes) }

// AddComment posts as somebody else. A reply goes on the diff.
func (s *Server) AddComment(c Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.ID = s.newID()
	if c.ReplyTo != 0 || c.Path != "" {
		s.notes = append(s.notes, &c)
	} else {
		s.comments = append(s.comments, &c)
	}
}

// DeleteComment removes a comment from a conversation, as a maintainer can.
func (s *Server) DeleteComment(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.comments = slices.DeleteFunc(s.comments, func(c *Comment) bool { return c.ID == id })
}

func (s *Server) routeComments() {
	s.routeRepo("POST", "/issues/{number}/comments", s.onPull(func(c call, pull *Pull) any {
		comment := &Comment{Number: pull.Number, Author: c.account.Login}
		if answer, refused := comment.write(c).(refusal); refused {
			return answer
		}
		comment.ID = s.newID()
		s.comments = append(s.comments, comment)
		return comment.json()
	}))
	for kind, list := range map[string]*[]*Comment{"/issues": &s.comments, "/pulls": &s.notes} {
		s.routeRepo("GET", kind+"/{number}/comments", s.onPull(func(c call, pull *Pull) any {
			var all []object
			for _, comment := range *list {
				if comment.Number == pull.Number {
					all = append(all, comment.json())
				}
			}
			return c.page(all)
		}))
		// As on GitHub, write access is enough to change anybody's comment.
		change := func(c call) any {
			i := slices.IndexFunc(*list, func(comment *Comment) bool { return comment.ID == c.number("id") })
			switch {
			case i < 0:
				return notFound
			case c.Method == "PATCH":
				return (*list)[i].write(c)
			}
			*list = slices.Delete(*list, i, i+1)
			return nil
		}
		s.routeRepo("PATCH", kind+"/comments/{id}", change)
		s.routeRepo("DELETE", kind+"/comments/{id}", change)
	}
}

func (comment *Comment) write(c call) any {
	var request struct{ Body string }
	if problem := cmp.Or(c.decode(&request), bodyProblem(request.Body)); problem != "" {
		return invalid("%s", problem)
	}
	comment.Body = request.Body
	return comment.json()
}

func bodyProblem(body string) string {
	if strings.TrimSpace(body) == "" || len(body) > 65535 {
		return "the body is blank, or over 65535 bytes"
	}
	return ""
}

func (comment *Comment) json() object {
	o := object{"id": comment.ID, "body": comment.Body, "user": userJSON(comment.Author)}
	if comment.ReplyTo != 0 {
		o["in_reply_to_id"] = comment.ReplyTo
	}
	return o
}
