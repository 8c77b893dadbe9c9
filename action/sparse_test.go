package action_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

// The server wants the token, and the checkout lacks the base, the frozen cases and the spec.
func TestASparseCheckoutOfAPrivateRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	w.Git("config", "uploadpack.allowFilter", "true")
	w.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	s := w.pullRequest()
	s.Project = testkit.NewProject(t, nil)
	s.Git("init", "-q")
	s.Git("remote", "add", "origin", "file://"+w.Dir)
	s.Git("fetch", "-q", "--depth=1", "--filter=blob:none", "origin", mergeRef)
	s.Git("sparse-checkout", "set", "--no-cone", "/count.sh")
	s.Git("checkout", "-q", "--detach", w.merge)
	s.Git("remote", "set-url", "origin", w.hub.URL+"/"+fakegithub.Repository)
	before := s.Git("count-objects", "-v")
	s.run().want(results.Fail)
	equal(t, "the checkout's objects", s.Git("count-objects", "-v"), before)
}
