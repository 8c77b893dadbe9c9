package fakegithub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Review is someone's review of a pull request.
type Review struct {
	Number  int
	Author  string // "" is a deleted account, and a login that ends in [bot] is an App's
	CanPush bool
	Body    string
	State   string // COMMENTED if empty
	Commit  string // the pull request's head if empty
	Edited  bool
	Editor  string // "" is a deleted account
}

// SetReviews replaces the reviews that people have written.
func (s *Server) SetReviews(reviews ...Review) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = reviews
}

// graphQL knows our queries by their top fields. TestQueriesMatchGitHubsSchema holds them to the real schema.
func (s *Server) graphQL(c call) any {
	var request struct {
		Query     string
		Variables struct {
			Owner, Name, After, Head string
			Number                   int
		}
	}
	if problem := c.decode(&request); problem != "" {
		return invalid("%s", problem)
	}
	query, given := strings.Join(strings.Fields(request.Query), ""), request.Variables
	inRepository := func(field string, value any) any {
		return object{"data": object{"repository": object{field: value}}}
	}
	switch pull := s.pulls[given.Number]; {
	case query == "query{viewer{login}}":
		return object{"data": object{"viewer": object{"login": c.account.Login}}}
	case given.Owner+"/"+given.Name != Repository:
	case strings.Contains(query, "associatedPullRequests("):
		return inRepository("object", s.history(given.Head))
	case strings.Contains(query, "reviews(first:100,after:$after)") && pull == nil:
		return object{
			"data":   object{"repository": object{"pullRequest": nil}},
			"errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to a PullRequest."}},
		}
	case strings.Contains(query, "reviews(first:100,after:$after)"):
		return inRepository("pullRequest", s.reviewsOf(pull, given.After))
	}
	return invalid("an unknown query: %s", request.Query)
}

func (s *Server) history(head string) object {
	pulls := []object{}
	for _, pull := range s.pulls {
		if pull.MergedAs == head {
			pulls = append(pulls, object{"number": pull.Number, "merged": true, "mergeCommit": object{"oid": head}})
		}
	}
	return object{"history": object{"nodes": []object{{"associatedPullRequests": object{"nodes": pulls}}}}}
}

func (s *Server) reviewsOf(pull *Pull, after string) object {
	all := slices.DeleteFunc(slices.Clone(s.written), func(r Review) bool { return r.Number != pull.Number })
	from, _ := strconv.Atoi(after)
	to := min(from+100, len(all))
	nodes := []object{}
	for _, r := range all[from:to] {
		node := object{
			"author": actorJSON(r.Author), "authorCanPushToRepository": r.CanPush, "body": r.Body,
			"state": cmp.Or(r.State, "COMMENTED"), "commit": object{"oid": cmp.Or(r.Commit, pull.Head)},
			"editor": actorJSON(r.Editor), "lastEditedAt": nil,
		}
		if r.Edited {
			node["lastEditedAt"] = "2026-01-01T00:00:00Z"
		}
		nodes = append(nodes, node)
	}
	return object{
		"author": actorJSON(cmp.Or(pull.Author, Author)), "headRefOid": pull.Head,
		"reviews": object{
			"nodes": nodes, "pageInfo": object{"hasNextPage": to < len(all), "endCursor": strconv.Itoa(to)},
		},
	}
}

// actorJSON leaves [bot] out of an App's login, as GraphQL does.
func actorJSON(login string) any {
	if login == "" {
		return nil
	}
	return object{"login": strings.TrimSuffix(login, "[bot]"), "__typename": userJSON(login)["type"]}
}
