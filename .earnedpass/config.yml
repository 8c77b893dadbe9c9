# How earnedpass checks its own changes. The CI workflow's `test` job runs the
# rest: the linters, the containers, and the tests that need .tools.
version: 1
suites:
  - name: go
    run: go test -json -count=1 -fullpath -short ./...
    format: go-json
    tests: ["**/*_test.go", "**/testdata/**"]
    harness: [internal/testkit/**]
# One run of the suite is longer than the budget for planting.
plant: off
