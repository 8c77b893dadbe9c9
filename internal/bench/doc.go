// Package bench holds the benchmarks of the whole program, beside its peers. Run them on a quiet machine:
//
//	go test ./internal/bench -run '^$' -bench . -benchtime 5x -timeout 30m
//
// Each reports medians. The things compared take turns, so that a change in load touches both.
package bench
