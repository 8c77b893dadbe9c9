package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// kind groups the events by where their base comes from.
type kind int

const (
	other kind = iota // has no base
	pullRequest
	push
	mergeGroup
	workflowRun
)

// event is what started the workflow.
type event struct {
	name      string
	kind      kind
	workspace string
	sha       string // GITHUB_SHA: on pull_request, the test merge commit
	head      string // the commit that the check goes on
	base      string // as the payload has it
	number    int    // of the pull request; 0 if there is none, or it is yet to be found
	run       int64  // the workflow run that verifies head
	runURL    string
	fork      bool // the pull request comes from another repository
	landed    bool // the pull request is merged, so sha is on its base branch

	queued  int      // the pull request of a merge group
	commits []string // of a push

	title, body string   // of the pull request
	messages    []string // of a push's commits, oldest first

	// A workflow_run's pull request is found from its head's repository and branch.
	fromRepository, fromBranch string
	listed                     int // the pull request that its payload names, for when that search fails
}

// payload is the part of GitHub's payloads that we read.
type payload struct {
	Before, After string
	Deleted       bool
	Number        int
	Commits       []struct{ ID, Message string }
	PullRequest   struct {
		Number      int
		Merged      bool
		Title, Body string
		Head, Base  struct {
			SHA  string
			Repo struct {
				FullName string `json:"full_name"`
			}
		}
	} `json:"pull_request"`
	MergeGroup struct {
		Head string `json:"head_sha"`
		Base string `json:"base_sha"`
		Ref  string `json:"head_ref"`
	} `json:"merge_group"`
	WorkflowRun struct {
		ID         int64
		Event      string
		Head       string `json:"head_sha"`
		Branch     string `json:"head_branch"`
		Repository struct {
			FullName string `json:"full_name"`
		} `json:"head_repository"`
		Pulls []struct {
			Number int
			Head   struct{ SHA string }
			Base   struct{ Repo struct{ ID int64 } }
		} `json:"pull_requests"`
	} `json:"workflow_run"`
	Repository struct{ ID int64 }
}

// listedPull returns the only pull request into this repository that a workflow_run
// lists with its head, or 0. The list also holds other repositories' pull requests.
func (p *payload) listedPull() int {
	var numbers []int
	for _, pull := range p.WorkflowRun.Pulls {
		if pull.Head.SHA == p.WorkflowRun.Head && pull.Base.Repo.ID == p.Repository.ID {
			numbers = append(numbers, pull.Number)
		}
	}
	if len(numbers) != 1 {
		return 0
	}
	return numbers[0]
}

// queuedPull reads the number from a merge group's branch, gh-readonly-queue/BASE/pr-NUMBER-COMMIT, or is 0.
// The payload has it nowhere else.
func queuedPull(ref string) (number int) {
	_, _ = fmt.Sscanf(path.Base(ref), "pr-%d-", &number)
	return number
}

func kindOf(name string) kind {
	switch name {
	case "pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment":
		return pullRequest
	case "push":
		return push
	case "merge_group":
		return mergeGroup
	case "workflow_run":
		return workflowRun
	}
	return other
}

func (e *event) read(r *runner) error {
	e.name, e.sha = r.Getenv("GITHUB_EVENT_NAME"), r.Getenv("GITHUB_SHA")
	e.kind, e.workspace = kindOf(e.name), cmp.Or(r.Getenv("GITHUB_WORKSPACE"), ".")
	e.run, _ = strconv.ParseInt(r.Getenv("GITHUB_RUN_ID"), 10, 64)
	if server := r.Getenv("GITHUB_SERVER_URL"); server != "" && e.run > 0 {
		e.runURL = fmt.Sprintf("%s/%s/actions/runs/%d", server, r.Getenv("GITHUB_REPOSITORY"), e.run)
	}
	if e.kind == other {
		e.head = e.sha
		return nil
	}

	const fix = "GITHUB_EVENT_PATH must name the payload that GitHub sent"
	var p payload
	data, err := os.ReadFile(r.Getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err != nil {
		return &input.Error{Problem: fmt.Sprintf("the %s event cannot be read: %v", e.name, err), Fix: fix}
	}
	switch e.kind {
	case pullRequest:
		e.head, e.base = p.PullRequest.Head.SHA, p.PullRequest.Base.SHA
		e.number = cmp.Or(p.PullRequest.Number, p.Number)
		e.landed, e.title, e.body = p.PullRequest.Merged, p.PullRequest.Title, p.PullRequest.Body
		from := p.PullRequest.Head.Repo.FullName
		into := cmp.Or(p.PullRequest.Base.Repo.FullName, r.Getenv("GITHUB_REPOSITORY"))
		e.fork = from != "" && !strings.EqualFold(from, into)
	case mergeGroup:
		e.head, e.base = p.MergeGroup.Head, p.MergeGroup.Base
		e.queued = queuedPull(p.MergeGroup.Ref)
	case workflowRun:
		e.head, e.run = p.WorkflowRun.Head, p.WorkflowRun.ID
		if kindOf(p.WorkflowRun.Event) == pullRequest {
			ours := r.Getenv("GITHUB_REPOSITORY")
			e.fromRepository, e.fromBranch = cmp.Or(p.WorkflowRun.Repository.FullName, ours), p.WorkflowRun.Branch
			if strings.EqualFold(e.fromRepository, ours) { // a fork's own is never listed
				e.listed = p.listedPull()
			}
		}
	default:
		e.head = cmp.Or(e.sha, p.After)
		for _, commit := range p.Commits {
			e.messages, e.commits = append(e.messages, commit.Message), append(e.commits, commit.ID)
		}
		if !p.Deleted && strings.Trim(p.Before, "0") != "" {
			e.base = p.Before
		}
		return nil
	}
	if e.head == "" || e.base == "" && e.kind != workflowRun {
		return &input.Error{Problem: "the " + e.name + " event does not name its commits", Fix: fix}
	}
	return nil
}

// privileged reports whether the job has the base repository's secrets and a write token, even for a stranger's change.
func (e *event) privileged() bool { return e.name == "pull_request_target" || e.kind == workflowRun }

func (e *event) permits(mode string) error {
	if e.privileged() && mode != modeReport {
		return &input.Error{
			Problem: fmt.Sprintf("`mode: %s` would run the change's code under %s, beside the repository's secrets",
				mode, e.name),
			Fix: "verify on pull_request, and use `mode: report` here",
		}
	}
	return nil
}
