package action

import (
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/publish"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

// A cancelled step is killed ten seconds after its first signal.
const cancelGrace = 5 * time.Second

// connect finds where to post, and reads what our last run left there. Failing that, the run goes on.
func (j *job) connect(ctx context.Context) {
	if j.in.token == "" || j.event.head == "" {
		return
	}
	var err error
	j.github, err = publish.New(publish.Options{
		APIURL: j.runner.Getenv("GITHUB_API_URL"), GraphQLURL: j.runner.Getenv("GITHUB_GRAPHQL_URL"),
		Repository: j.runner.Getenv("GITHUB_REPOSITORY"), Token: j.in.token,
	})
	j.runner.warn(err)
	if err != nil || j.in.comment == commentOff {
		return
	}
	if e := &j.event; e.fromRepository != "" {
		e.number, err = j.github.FindPull(ctx, e.fromRepository, e.fromBranch, e.head)
		j.runner.warn(err)
		if err != nil {
			e.number = e.listed
		} else if e.number == 0 {
			j.runner.notice("No comment is posted: " + e.head + " is not the head of exactly one open pull request.")
		}
	}
	if j.event.number == 0 {
		return
	}
	j.sticky = j.github.Sticky(j.event.number, j.in.name)
	j.previous, err = j.sticky.Read(ctx)
	if !publish.Denied(err) {
		j.runner.warn(err)
		j.unread = err
	}
}

// deliver shows the results everywhere. What needs no network comes first.
func (j *job) deliver(ctx context.Context, r *results.Results) {
	_ = report.Text(j.runner.log, r, report.TextOptions{})
	file := j.in.ownResults()
	if file != "" {
		file = j.in.fromWorkspace(j.event.workspace, file)
	}
	j.runner.setOutputs(r, file)
	if j.in.shard != nil {
		return // the job that merges the shards posts the report
	}
	j.runner.summarise(j.markdown(r, report.MarkdownOptions{Limit: maxSummaryBytes}))
	var annotations []report.Annotation
	if j.in.annotations {
		annotations = report.Annotations(r)
	}
	if j.github == nil {
		j.runner.annotate(r, annotations, j.in.advisory)
		j.runner.notice("Nothing was posted: there is no `github_token`, repository or commit to post with.")
		return
	}

	cancelled := ctx.Err() != nil
	postCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, stop) })()

	var denied, needs []string
	posted := func(what, permission string, err error) {
		if publish.Denied(err) {
			denied, needs = append(denied, what), append(needs, "`"+permission+": write`")
		} else if err != nil {
			j.runner.warn(fmt.Errorf("could not post the %s: %w", what, err))
		}
	}
	annotated, err := j.github.PostCheck(postCtx, j.check(r, annotations, cancelled))
	j.runner.annotate(r, notPosted(annotations, annotated), j.in.advisory)
	posted("check run", "checks", err)
	// A cancelled run posts no first comment, but must not leave an older verdict up.
	if j.sticky != nil && (!cancelled || j.sticky.Exists()) {
		posted("comment", "pull-requests", j.comment(postCtx, r))
	}
	if len(denied) > 0 {
		j.runner.notice(
			fmt.Sprintf("Could not post the %s: the token lacks the permission (403), "+
				"as it does for a fork or Dependabot. It needs %s. The report is in the job summary.",
				strings.Join(denied, " or the "), strings.Join(needs, " and ")))
	}
}

// notPosted drops the annotations that the check run took: the first n that have a place.
func notPosted(annotations []report.Annotation, n int) []report.Annotation {
	var rest []report.Annotation
	for _, a := range annotations {
		if a.Path != "" && n > 0 {
			n--
		} else {
			rest = append(rest, a)
		}
	}
	return rest
}

// markdown is the report with a last line that says where it came from.
func (j *job) markdown(r *results.Results, options report.MarkdownOptions, notes ...string) string {
	const shortHash = 7
	about := "<code>" + html.EscapeString(j.in.name) + "</code>"
	if head := j.event.head; len(head) > shortHash {
		about += " on " + head[:shortHash]
	}
	parts := append([]string{about}, notes...)
	if j.in.advisory {
		parts = append(parts, "advisory: this does not block")
	}
	if j.in.mode == modeReport {
		parts = append(parts, "from another job's results; this step ran nothing")
	}
	if j.event.runURL != "" {
		parts = append(parts, "[log]("+j.event.runURL+")")
	}
	footer := "\n\n<sub>" + strings.Join(parts, " · ") + "</sub>\n"
	options.Limit -= len(footer)
	return strings.TrimRight(report.Markdown(r, options), "\n") + footer
}

func (j *job) check(r *results.Results, annotations []report.Annotation, cancelled bool) publish.Check {
	check := publish.Check{
		Name:       j.in.name + " report",
		Head:       j.event.head,
		Title:      report.Title(r),
		DetailsURL: j.event.runURL,
	}
	switch {
	case j.in.advisory:
		check.Conclusion = "neutral"
	case r.Verdict == results.Pass:
		check.Conclusion = "success"
	case r.Verdict == results.Skipped:
		check.Conclusion = "skipped"
	case cancelled:
		check.Conclusion = "cancelled"
	default:
		check.Conclusion = "failure"
	}
	for _, a := range annotations {
		if a.Path != "" {
			check.Annotations = append(check.Annotations, publish.Annotation{
				Path:    a.Path,
				Line:    a.Line,
				Level:   a.Level,
				Title:   a.Title,
				Message: a.Message,
			})
		}
	}
	var notes []string
	if extra := len(check.Annotations) - publish.MaxAnnotations; extra > 0 {
		notes = append(notes, fmt.Sprintf("annotations left out: %d", extra))
	}
	check.Summary = j.markdown(r, report.MarkdownOptions{Limit: publish.MaxBody}, notes...)
	return check
}

func (j *job) comment(ctx context.Context, r *results.Results) error {
	// Read again: another run may have written since this one started.
	latest, err := j.sticky.Latest(ctx, j.event.head, j.event.run)
	if errors.Is(err, publish.ErrSuperseded) {
		j.runner.notice("The comment is left as it is: " + err.Error() + ".")
		return nil
	} else if err != nil {
		return err
	}
	state := j.remember(latest, r)
	err = j.sticky.Write(ctx, state, func(room int) string {
		options := sinceLastPush(state.Earlier, r)
		options.Limit = room
		return j.markdown(r, options)
	})
	if err != nil || j.in.comment != commentInline {
		return err
	}
	return j.github.PostReview(ctx, j.review(r))
}

func (j *job) review(r *results.Results) publish.Review {
	failing, passed := outcomes(r)
	slices.Sort(failing)
	review := publish.Review{
		Number: j.event.number, Name: j.in.name, Head: j.event.head, Passed: passed, Clean: r.Verdict.ExitCode() == 0,
		Body: fmt.Sprintf("<code>%s</code> found failing cases on these lines. Its comment has the whole report.",
			html.EscapeString(j.in.name)),
	}
	for _, a := range report.Annotations(r) {
		if _, isCase := slices.BinarySearch(failing, a.ID); isCase && a.Path != "" {
			review.Notes = append(review.Notes, publish.Note{ID: a.ID, Path: a.Path, Line: a.Line, Body: a.Markdown()})
		}
	}
	return review
}
