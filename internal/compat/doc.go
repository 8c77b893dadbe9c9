// Package compat tests two promises: what was written against the first release (commit 29bf7cf)
// keeps working, and what users stored with it opens whole.
//
// That release's binary wrote each file in testdata, except project.txtar, which it accepted.
// Users hold files like these, so a failing test is never fixed by editing one.
package compat
