package testrunner

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

func TestACrashOnAnEmptyResult(t *testing.T) {
	const tests = "const api = require('./a')\nconst found = await api.find(1)\n" +
		"check(api.find(1).size)\ncheck(found.size)\ncheck(found[0].size)\ncheck(api.gone.size)\ncheck(api.size)\n" +
		"check(api.gone.size, api.find(1).size)\n"
	const undefined = "TypeError: Cannot read properties of undefined (reading 'size')"
	head := snapshot.New(t.TempDir(), nil).With(map[string]*snapshot.Content{
		"a.test.js": snapshot.Bytes(snapshot.Regular, []byte(tests)),
	})
	source := For(&config.Suite{Format: config.JUnit}, head).Source(head)
	for _, tc := range []struct {
		message string
		line    int
		want    bool
	}{
		{"TypeError: 'NoneType' object is not subscriptable", 0, true},
		{"AttributeError: 'NoneType' object has no attribute 'size'", 0, true},
		{"panic: runtime error: index out of range [0] with length 0", 0, true},
		{"panic: runtime error: invalid memory address or nil pointer dereference", 0, true},
		{"java.lang.NullPointerException", 0, true},
		{"NoMethodError: undefined method `size' for nil:NilClass", 0, true},
		{"Error: Call to a member function size() on null", 0, true},
		{"called `Option::unwrap()` on a `None` value", 0, true},
		{"TypeError: Cannot read properties of null (reading 'size')", 0, true},
		{undefined, 3, true},
		{undefined, 4, true},
		{undefined, 5, true},
		{undefined, 6, false},
		{undefined, 7, false},
		{undefined, 8, false},
		{undefined, 0, false},
		{"AttributeError: no attribute 'NAMES'\n    def test():\n>       assert a.NAMES[0] == 'NoneType'", 0, false},
		{"AttributeError: module 'a' has no attribute 'find'", 0, false},
		{"NoMethodError: undefined method `find' for A:Module", 0, false},
	} {
		failure := &Test{Test: &testreport.Test{Message: testreport.FirstLine(tc.message), Detail: tc.message}}
		if got := source.GotNothing(failure, Raised{File: "a.test.js", Line: tc.line}); got != tc.want {
			t.Errorf("line %d, %s: got %t", tc.line, tc.message, got)
		}
	}
}
