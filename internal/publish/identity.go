package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v62/github"
)

// workflowBot is who the default token posts as.
const workflowBot = "github-actions[bot]"

// wrote reports whether the token's own account is the author. Anyone can copy a marker.
func (c *Client) wrote(ctx context.Context, author *github.User) (bool, error) {
	if c.login == "" {
		login, err := c.askLogin(ctx)
		if err != nil {
			return false, fmt.Errorf("asking whose the token is: %w", err)
		}
		c.login = login
	}
	return strings.EqualFold(author.GetLogin(), c.login), nil
}

// askLogin tries GraphQL, which knows every kind of token, and then REST, which
// knows only people's. Where both decline, the token is most likely the default one.
func (c *Client) askLogin(ctx context.Context) (string, error) {
	var data struct{ Viewer actor }
	if err := c.query(ctx, "query { viewer { login } }", nil, &data); err == nil && data.Viewer.Login != "" {
		return data.Viewer.Login, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	switch {
	case err != nil && statusOf(err) == 0:
		return "", err
	case user.GetLogin() == "":
		return workflowBot, nil
	}
	return user.GetLogin(), nil
}
