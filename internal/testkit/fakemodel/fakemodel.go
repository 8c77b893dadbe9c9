// Package fakemodel is a scripted model on loopback. It serves the Messages API, for tests that run the real
// Claude Code, and OpenAI's Chat Completions. One script works with both.
//
// It shows what the client permits and what we do about it, not what a real model would say.
package fakemodel

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Key is the made-up API key that the server's environment carries.
const Key = "sk-ant-made-up-for-tests"

// Agent scripts one kind of conversation, such as the main agent's or a subagent's.
type Agent struct {
	// When picks the agent's requests. Nil takes all that no earlier agent took.
	When func(*Request) bool
	// Steps holds one reply for each turn of a conversation. The last one repeats.
	Steps []Step
}

// SystemHas picks the conversations whose system prompt holds the text. A
// subagent's system prompt is the body of its file.
func SystemHas(text string) func(*Request) bool {
	return func(r *Request) bool { return strings.Contains(r.System, text) }
}

// HasTool picks the conversations that are offered the tool.
func HasTool(name string) func(*Request) bool {
	return func(r *Request) bool { return slices.Contains(r.Tools, r.toolName(name)) }
}

// Server answers requests from a script, and records them.
type Server struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	agents   []Agent
	requests []*Request
}

// Start serves the agents until the test ends. A request goes to the first that takes it.
func Start(t testing.TB, agents ...Agent) *Server {
	t.Helper()
	s := &Server{t: t, agents: agents}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script replaces the agents, and forgets the requests so far.
func (s *Server) Script(agents ...Agent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agents, s.requests = agents, nil
}

// Requests returns, in order, the requests so far that satisfy every filter.
func (s *Server) Requests(filters ...func(*Request) bool) []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.Clone(s.requests)
	for _, keep := range filters {
		all = slices.DeleteFunc(all, func(r *Request) bool { return !keep(r) })
	}
	return all
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	isChat := r.URL.Path == "/v1/chat/completions"
	if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" && !isChat {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client was stopped in mid-request
	}
	parse := parseRequest
	if isChat {
		parse = parseChat
	}
	request, err := parse(r.Header, body)
	if err != nil {
		s.t.Errorf("fakemodel: unreadable request: %v", err)
		writeError(w, http.StatusBadRequest)
		return
	}
	step, serial := s.record(request)
	if step == nil {
		s.t.Errorf("fakemodel: no agent takes a request with the tools %v and the system prompt %.300q",
			request.Tools, request.System)
		writeError(w, http.StatusBadRequest)
		return
	}
	step(request).write(w, request, serial)
}

// record finds the step from the conversation's own length, so that retries
// get the same reply and any number of conversations can run at once.
func (s *Server) record(r *Request) (step Step, serial int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	for _, agent := range s.agents {
		if len(agent.Steps) > 0 && (agent.When == nil || agent.When(r)) {
			return agent.Steps[min(r.Turn(), len(agent.Steps)-1)], len(s.requests)
		}
	}
	return nil, 0
}
