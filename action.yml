name: earnedpass
description: Verify a pull request's changed artifacts by executing them, and post each failing case.
branding:
  icon: check-circle
  color: green

inputs:
  github_token:
    description: Posts the check run and the comments, reads the reviews, and fetches the base commit.
    default: ${{ github.token }}
  anthropic_api_key:
    description: Turns the verifier on, with Claude Code. The change's source is then sent to the model.
  claude_code_oauth_token:
    description: The same, with a token from `claude setup-token` in place of an API key.
  openai_api_key:
    description: The same, with an OpenAI-compatible server. For a server that needs no key, give any word.
  openai_base_url:
    description: That server's address, such as http://127.0.0.1:8080/v1. The default is OPENAI_BASE_URL, or else OpenAI's own.
  model:
    description: The verifier's model, in place of the config's. An OpenAI-compatible server needs one.
  mode:
    description: verify; gate, which also requires and replays an earlier step's results; or report, which posts existing results and runs nothing.
    default: verify
  results:
    description: The results file, from working_directory. verify writes it and gate reads it. In report mode it is a glob.
    default: results.json
  gate_results:
    description: In gate mode, another file, to which the gate writes its own results. A shard needs one, and so does a later step that posts them.
  name:
    description: Tells this instance's comment from another's. The check run is called "NAME report".
    default: earnedpass
  comment:
    description: summary keeps one comment up to date; inline adds a review comment for each failing case; off posts neither.
    default: summary
  annotations:
    description: false leaves the lines of the diff to a later step that posts the same results.
    default: "true"
  advisory:
    description: Report everything, but exit 0 and conclude neutral.
    default: "false"
  working_directory:
    description: The project's folder in the workspace.
    default: .
  shard:
    description: I/N runs one part of the work and posts nothing. A later job merges the parts in report mode.
  test_command:
    description: A command that runs as one test, in place of the detected suites. It passes by its exit status.

outputs:
  verdict:
    description: PASS, SKIPPED, FAIL, UNVERIFIED or ERROR.
  passed:
    description: How many cases passed.
  failed:
    description: How many cases failed.
  results:
    description: The results file, from the workspace. In gate mode it is gate_results, or empty.

runs:
  using: docker
  image: Dockerfile
