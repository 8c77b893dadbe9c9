// Package fakegithub is a stand-in for the parts of GitHub that earnedpass uses.
// It refuses what GitHub is documented or reported to refuse, and fails the test when it does.
package fakegithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// What every server starts with.
const (
	Repository = "octo-org/octo-repo"
	Token      = "ghs_madeUpWorkflowToken0123456789abcdef"
	Bot        = "github-actions[bot]"
	Author     = "contributor" // of a pull request that names none
)

// Options shapes a server.
type Options struct {
	Enterprise bool // serve at /api/v3 and /api/graphql
	NoIdentity bool // serve neither GraphQL nor GET /user
}

// Server is one repository on a loopback address.
type Server struct {
	URL, APIURL, GraphQLURL string

	t       testing.TB
	prefix  string
	routes  *http.ServeMux
	closing chan struct{}

	mu       sync.Mutex
	lastID   int64
	accounts map[string]Account
	faults   []*Fault
	requests []Request
	checks   []*Check
	pulls    map[int]*Pull
	issues   map[int]object
	comments []*Comment
	notes    []*Comment
	reviews  int
	written  []Review
	gitDir   string
}

// Account is what a token stands for. A login that ends in [bot] is an App's.
type Account struct {
	Login    string
	ReadOnly bool // as for a fork or Dependabot
}

func (a Account) isApp() bool { return strings.HasSuffix(a.Login, "[bot]") }

// Request is an API request that the server received.
type Request struct {
	Method, Path string // the path is without the API's prefix
	Query        string
	Body         []byte
}

// New starts a server that ends with the test.
func New(t testing.TB, o Options) *Server {
	s := &Server{
		t: t, routes: http.NewServeMux(), closing: make(chan struct{}),
		accounts: map[string]Account{Token: {Login: Bot}}, pulls: map[int]*Pull{}, issues: map[int]object{},
	}
	graphQL := "/graphql"
	if o.Enterprise {
		s.prefix, graphQL = "/api/v3", "/api/graphql"
	}
	s.routeChecks()
	s.routeComments()
	s.routePulls()
	if !o.NoIdentity {
		s.route("POST "+graphQL, s.graphQL)
		s.route("GET "+s.prefix+"/user", s.user)
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL, s.APIURL, s.GraphQLURL = server.URL, server.URL+s.prefix, server.URL+graphQL
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Env returns the variables with which a runner names this server.
func (s *Server) Env() []string {
	return []string{
		"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.APIURL, "GITHUB_GRAPHQL_URL=" + s.GraphQLURL,
		"GITHUB_REPOSITORY=" + Repository,
	}
}

// SetAccount makes a token valid.
func (s *Server) SetAccount(token string, account Account) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts[token] = account
}

// Requests returns the API requests so far that start like "POST /repos".
func (s *Server) Requests(start string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool {
		return !strings.HasPrefix(r.Method+" "+r.Path, start)
	})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/"+Repository) {
		s.serveGit(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{r.Method, strings.TrimPrefix(r.URL.Path, s.prefix), r.URL.RawQuery, body}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	fault := s.takeFault(request)
	s.mu.Unlock()
	if fault != nil {
		s.inflict(fault, w, r)
		return
	}
	s.routes.ServeHTTP(w, r)
}

// call is one request to a route, made under the server's lock.
type call struct {
	*http.Request
	server  *Server
	header  http.Header
	account Account
}

// refusal is an answer other than success.
type refusal struct {
	status  int
	message string
}

var (
	notFound  = refusal{http.StatusNotFound, "Not Found"}
	forbidden = refusal{http.StatusForbidden, "Resource not accessible by integration"}
)

func invalid(format string, args ...any) refusal {
	return refusal{http.StatusUnprocessableEntity, "Validation Failed: " + fmt.Sprintf(format, args...)}
}

// object is a JSON object in an answer.
type object = map[string]any

func (s *Server) routeRepo(method, path string, handle func(call) any) {
	s.route(method+" "+s.prefix+"/repos/"+Repository+path, func(c call) any {
		if method != http.MethodGet && c.account.ReadOnly {
			return forbidden
		}
		return handle(c)
	})
}

// route serves what handle returns: a refusal, nil for no content, or a value.
func (s *Server) route(pattern string, handle func(call) any) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var answer any = refusal{http.StatusUnauthorized, "Bad credentials"}
		if account, ok := s.accounts[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]; ok {
			answer = handle(call{r, s, w.Header(), account})
		}
		w.Header().Set("Content-Type", "application/json")
		switch a := answer.(type) {
		case nil:
			w.WriteHeader(http.StatusNoContent)
			return
		case refusal:
			if a.status == http.StatusUnprocessableEntity {
				s.t.Errorf("GitHub would refuse %s %s: %s", r.Method, r.URL.Path, a.message)
			}
			w.WriteHeader(a.status)
			answer = object{"message": a.message}
		default:
			if r.Method == http.MethodPost && !strings.HasSuffix(pattern, "/graphql") &&
				!strings.HasSuffix(pattern, "/reviews") {
				w.WriteHeader(http.StatusCreated)
			}
		}
		_ = json.NewEncoder(w).Encode(answer)
	})
}

// decode reads the body, and says what is wrong with it, or "".
func (c call) decode(into any) string {
	body, _ := io.ReadAll(c.Body)
	if !utf8.Valid(body) {
		return "the body is not UTF-8"
	}
	if bytes.Contains(bytes.ReplaceAll(body, []byte(`\\`), nil), []byte(`\u0000`)) {
		return "the body holds NUL"
	}
	if err := json.Unmarshal(body, into); err != nil {
		return err.Error()
	}
	return ""
}

func (c call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

// page returns the part of a list that was asked for, and links to the next.
func (c call) page(all []object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size <= 0 {
		size = 30
	}
	size = min(size, 100)
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	if page*size < len(all) {
		query.Set("page", strconv.Itoa(page+1))
		c.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, c.server.URL, c.URL.Path, query.Encode()))
	}
	return append([]object{}, all[min((page-1)*size, len(all)):min(page*size, len(all))]...)
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) user(c call) any {
	if c.account.isApp() {
		return forbidden
	}
	return userJSON(c.account.Login)
}

func userJSON(login string) object {
	if (Account{Login: login}).isApp() {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

func copies[T any](s *Server, list *[]*T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []T
	for _, item := range *list {
		all = append(all, *item)
	}
	return all
}
