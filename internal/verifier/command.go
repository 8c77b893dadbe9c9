package verifier

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

const resultsName = "$RESULTS"

// RunCommand runs verifier.command for one artifact, and returns what it claims.
// It has a tree of its own, so nothing that it edits reaches a replay. Its exit
// status says nothing: a verifier may well exit 1 over a failing case.
func RunCommand(ctx context.Context, pool *sandbox.Pool, command string, a *config.Artifact) (file *claims.File, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		written := filepath.Join(tree.Scratch(), "results.json")
		out, err := tree.Run(ctx, sandbox.Command{
			Script: command, Timeout: conversationLimit, Stdout: io.Discard,
			Env: map[string]string{"RESULTS": written, "ARTIFACT": a.Name, "SPEC": a.Spec},
		})
		if err != nil {
			return fmt.Errorf("running verifier.command: %w", err)
		}
		if file, err = readClaims(tree, written); err != nil {
			return &Failure{Cause: describeEnd(out) + err.Error(), Fix: "make verifier.command write a row for each case to the file " + resultsName}
		}
		if out.TimedOut {
			return &Failure{Cause: describeEnd(out) + "its results may be cut short", Fix: "make it faster"}
		}
		return nil
	})
	return file, err
}

func readClaims(tree *sandbox.Tree, written string) (*claims.File, error) {
	f, err := tree.Open(written)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it did not write " + resultsName)
	}
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, input.MaxResultsBytes+1))
	}
	switch {
	case err != nil:
		return nil, errors.New(resultsName + " is not a regular file that can be read")
	case len(data) > input.MaxResultsBytes:
		return nil, input.TooLarge(resultsName, input.MaxResultsBytes)
	}
	return claims.Parse(resultsName, data)
}

func describeEnd(out sandbox.Outcome) string {
	switch {
	case out.TimedOut:
		return "verifier.command did not finish within " + conversationLimit.String() + ", and "
	case out.Exit == 0:
		return "verifier.command exited 0, but "
	}
	const tail = 300
	words := oneLine(strings.ToValidUTF8(out.Stderr[max(len(out.Stderr)-tail, 0):], ""))
	if words != "" {
		words = " (" + words + ")"
	}
	return fmt.Sprintf("verifier.command exited %d%s, and ", out.Exit, words)
}

// Operands returns the plain words of a command as paths: the programs that it
// starts, and their arguments.
func Operands(command string) (programs, arguments []string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, nil
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		for i := 0; ok && i < len(call.Args); i++ {
			word, err := expand.Literal(&expand.Config{}, call.Args[i])
			switch {
			case err != nil:
			case i == 0:
				programs = append(programs, path.Clean(word))
			default:
				arguments = append(arguments, path.Clean(word))
			}
		}
		return true
	})
	return programs, arguments
}
