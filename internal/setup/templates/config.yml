# Settings for earnedpass. Everything but the version is optional.
version: 1

# Each SPEC.md makes an artifact, and the project's own test commands are found
# on every run. Listing artifacts or suites here replaces the detection of both.
#
# artifacts:
#   - name: tool
#     paths: ["src/**"]        # the thing itself; a case must fail without it
#     watch: ["data/**"]       # a change here also has it verified
#     spec: SPEC.md            # each `console` block in it is a case
#     build: make
# suites:
#   - name: unit
#     run: python3 -m pytest
#     format: auto             # or none, junit, go-json, jest-json, tap or trx

# With this block and an API key, a model is sent the source and writes tests for each change.
#
# verifier:
#   provider: claude           # or openai
#   model: haiku
#   max_turns: 12
#   budget_usd: 0.50

# Make a kind of finding block, warn or go away.
#
# rules:
#   behaviour-changed: block

# Cases run with a cleared environment, but for the variables named here.
#
# pass_env: [DATABASE_URL]
