package publish

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v62/github"
)

const (
	// MaxAnnotations keeps one run to 20 of the 80 writes that GitHub allows in a minute.
	MaxAnnotations = 1000

	annotationBatch = 50
	maxTitle        = 255
	maxMessage      = 64000
)

// Check is a finished check run.
type Check struct {
	Name, Head, Conclusion string
	Title, Summary         string
	DetailsURL             string
	Annotations            []Annotation
}

// Annotation is a message on a line of the check's commit.
type Annotation struct {
	Path           string // from the repository's top
	Line           int
	Level          string // notice, warning or failure
	Title, Message string
}

// PostCheck creates the check run. It is complete from the first request on, so
// a job that is killed at any moment leaves none in progress.
// It returns how many of the annotations were posted, also with an error.
func (c *Client) PostCheck(ctx context.Context, check Check) (annotated int, err error) {
	annotations := check.Annotations[:min(len(check.Annotations), MaxAnnotations)]
	first := min(len(annotations), annotationBatch)
	id, err := c.createCheck(ctx, check, annotations[:first])
	if first > 0 && statusOf(err) == http.StatusUnprocessableEntity {
		// The verdict matters more than an annotation that GitHub rejects.
		if _, bareErr := c.createCheck(ctx, check, nil); bareErr == nil {
			return 0, fmt.Errorf("annotating the check run: %w", err)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("creating the check run: %w", err)
	}
	sent := first
	for batch := range slices.Chunk(annotations[first:], annotationBatch) {
		if err := c.annotate(ctx, id, check, batch, sent); err != nil {
			return sent, fmt.Errorf("annotating the check run: %w", err)
		}
		sent += len(batch)
	}
	return sent, nil
}

func (c *Client) createCheck(ctx context.Context, check Check, batch []Annotation) (id int64, err error) {
	request := github.CreateCheckRunOptions{
		Name: check.Name, HeadSHA: check.Head, Status: new("completed"), Conclusion: &check.Conclusion,
		ExternalID: new(rand.Text()), Output: check.output(batch),
	}
	if check.DetailsURL != "" {
		request.DetailsURL = &check.DetailsURL
	}
	err = c.once(ctx, func(ctx context.Context) error {
		run, _, err := c.api.Checks.CreateCheckRun(ctx, c.owner, c.repo, request)
		id = run.GetID()
		return err
	}, func() (bool, error) {
		found, _, err := c.api.Checks.ListCheckRunsForRef(ctx, c.owner, c.repo, check.Head,
			&github.ListCheckRunsOptions{
				CheckName: &check.Name, Filter: new("all"), ListOptions: github.ListOptions{PerPage: pageSize},
			})
		if err != nil {
			return false, err
		}
		for _, run := range found.CheckRuns {
			if run.GetExternalID() == *request.ExternalID {
				id = run.GetID()
			}
		}
		return id != 0, nil
	})
	return id, err
}

// annotate appends a batch to a run that has sent annotations. Nothing can remove one that arrives twice.
func (c *Client) annotate(ctx context.Context, id int64, check Check, batch []Annotation, sent int) error {
	return c.once(ctx, func(ctx context.Context) error {
		_, _, err := c.api.Checks.UpdateCheckRun(ctx, c.owner, c.repo, id, github.UpdateCheckRunOptions{
			Name:   check.Name,
			Output: check.output(batch),
		})
		return err
	}, func() (bool, error) {
		run, _, err := c.api.Checks.GetCheckRun(ctx, c.owner, c.repo, id)
		return run.GetOutput().GetAnnotationsCount() > sent, err
	})
}

func (check Check) output(batch []Annotation) *github.CheckRunOutput {
	output := &github.CheckRunOutput{
		Title:   new(fitPlain(check.Title, maxTitle)),
		Summary: new(fit(check.Summary, MaxBody)),
	}
	for _, a := range batch {
		line := max(a.Line, 1)
		output.Annotations = append(output.Annotations, &github.CheckRunAnnotation{
			Path: &a.Path, StartLine: &line, EndLine: &line, AnnotationLevel: &a.Level,
			Title: new(fitPlain(a.Title, maxTitle)), Message: new(fitPlain(cmp.Or(a.Message, a.Title), maxMessage)),
		})
	}
	return output
}
