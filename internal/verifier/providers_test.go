package verifier_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

func withOpenAI(t *testing.T, p *testkit.Project, agents ...fakemodel.Agent) *fakemodel.Server {
	t.Helper()
	server := fakemodel.Start(t, agents...)
	p.Env = server.ChatEnv(t)
	configure(p, openAIBlock)
	return server
}

func TestASecondOpinionSeesTheFilesThatACaseNames(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	p.Write("count.sh", testkit.BuggyCount)
	p.Write("large.txt", strings.Repeat("beta beta\n", 5000))
	firstLine, _, _ := strings.Cut(p.Read("sample.txt"), "\n")
	honest := func(r *fakemodel.Request) fakemodel.Reply {
		answer := args{"reason": "I was not shown the file."}
		if strings.Contains(r.Latest(), `"sample.txt": "`+firstLine) {
			answer = args{"reason": "I counted them.", "stdout": "4"}
		}
		return fakemodel.Call("predict", answer)(r)
	}
	server := withOpenAI(t, p, agent(isPredictor, honest),
		proposer(runCases(caseOf("./count.sh beta sample.txt", "4"), caseOf("./count.sh beta large.txt", "10000"))))
	p.Run("verify").Want(t, 1, "got 2, want 4", "scripted, 2 turns, 440 tokens")
	if n := strings.Count(p.Read(results.DefaultFile), "stands unconfirmed"); n != 1 {
		t.Errorf("%d failures are unconfirmed, want the one whose file was too large to show", n)
	}
	if n := p.Results().Count(); n.Failed != 2 {
		t.Errorf("got %+v, want both failures to stand", n)
	}
	wantUnsent(t, server.Requests(), "grep")
}

func TestAModelIsToldWhatWentWrong(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	configure(p, "pass_env: [OPENAI_API_KEY, CLAUDE_CODE_OAUTH_TOKEN, OPENAI_BASE_URL]")
	noisy := caseOf("./count.sh alpha sample.txt; env; seq 600 >&2; echo LAST''-WORDS >&2", "1")
	noisy["quote"] = ""
	server := withOpenAI(t, p, proposer(runCases(easy(), caseOf("count.sh beta sample.txt", "4"), noisy)))
	p.Env = append(p.Env, "CLAUDE_CODE_OAUTH_TOKEN=made-up-token", "OPENAI_BASE_URL="+server.URL+"/v1?sig=made-up")
	p.Run("verify").Want(t, 0)
	wantHeard(t, server.Requests()[1], "write ./count.sh", "LAST-WORDS")
	written := p.Read(results.DefaultFile)
	if !strings.Contains(written, "TZ=UTC") || strings.Contains(written, "made-up") {
		t.Errorf("a case printed its environment, and it should hold no key:\n%s", written)
	}
}

func TestClaudeCodeTakesATokenInPlaceOfAKey(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"} {
		p := countProject(t)
		server := withModel(t, p, proposer(runCases(easy())))
		p.Env = append(p.Env, "ANTHROPIC_API_KEY=", name+"=made-up-token",
			"ANTHROPIC_DEFAULT_HAIKU_MODEL=their-model", "ANTHROPIC_CUSTOM_HEADERS=X-Team: blue")
		p.Run("verify").Want(t, 0, "their-model", "VERDICT: PASS")
		r := server.Requests()[0]
		if r.Key != "made-up-token" || r.Model != "their-model" || r.Header.Get("X-Team") != "blue" {
			t.Errorf("with %s: the model %q, and the headers %v", name, r.Model, r.Header)
		}
	}
}
