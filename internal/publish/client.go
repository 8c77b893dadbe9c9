// Package publish posts to GitHub: a check run, one sticky comment and review comments.
//
// It knows GitHub's limits and faults, and nothing about what is being reported.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"
)

const (
	publicAPI = "https://api.github.com"
	pageSize  = 100 // the most that GitHub gives
	// GitHub itself gives up on a request after 10 seconds.
	defaultTimeout = 12 * time.Second
)

// Options says where to post, and as whom.
type Options struct {
	APIURL     string // GITHUB_API_URL
	GraphQLURL string // GITHUB_GRAPHQL_URL
	Repository string // OWNER/NAME
	Token      string

	Timeout time.Duration                              // for one attempt at a request; 0 is the default
	Sleep   func(context.Context, time.Duration) error // between attempts; nil is real time
}

// Client talks to one repository. It is not safe for concurrent use.
type Client struct {
	api         *github.Client
	transport   *transport
	graphQL     string
	owner, repo string
	login       string // ours, once it is known
}

// New returns a client. It sends no request.
func New(o Options) (*Client, error) {
	owner, repo, ok := strings.Cut(o.Repository, "/")
	if !ok {
		return nil, fmt.Errorf("GITHUB_REPOSITORY is %q, not OWNER/NAME", o.Repository)
	}
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(o.APIURL, publicAPI), "/") + "/")
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("GITHUB_API_URL is %q, not an address", o.APIURL)
	}
	t := newTransport(o)
	api := github.NewClient(&http.Client{
		Transport: &oauth2.Transport{
			Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: o.Token}),
			Base:   t,
		},
		CheckRedirect: checkRedirect,
	})
	// WithEnterpriseURLs would add api/v3 to an address that is already whole.
	api.BaseURL, api.UserAgent = base, "earnedpass"
	return &Client{api: api, transport: t, graphQL: graphQLAddress(base, o.GraphQLURL), owner: owner, repo: repo}, nil
}

// graphQLAddress keeps the token on the API's host, which also serves GraphQL on every kind of GitHub.
func graphQLAddress(api *url.URL, given string) string {
	if u, err := url.Parse(given); err == nil && sameOrigin(u, api) {
		return given
	}
	return strings.TrimSuffix(api.String(), "v3/") + "graphql"
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// checkRedirect follows a renamed repository and nothing else. The token is added
// to every request, and a write that became a GET would pass for a success.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 3
	switch first := via[0]; {
	case !sameOrigin(next.URL, first.URL):
		return fmt.Errorf("refused a redirect to another host, %s", next.URL.Host)
	case next.Method != first.Method:
		return fmt.Errorf("refused a redirect that turns a %s into a %s", first.Method, next.Method)
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	}
	return nil
}

// Denied reports whether an error means that the token lacks a permission.
func Denied(err error) bool { return statusOf(err) == http.StatusForbidden }

// statusOf returns the status with which GitHub refused a request, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// eachPage calls read with the first page and each later one, for as long as it returns a response that names another.
func eachPage(first int, read func(github.ListOptions) (*github.Response, error)) error {
	for page := first; ; {
		response, err := read(github.ListOptions{Page: page, PerPage: pageSize})
		if err != nil || response == nil || response.NextPage <= page {
			return err
		}
		page = response.NextPage
	}
}

// ignoreGone drops the error of an edit or a deletion whose object no longer exists.
func ignoreGone(err error) error {
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}
