// Package version says which build of the program this is.
package version

import "runtime/debug"

// release is set by the linker, with -X, in a release build.
var release string

// String returns the release's tag, or else what the Go toolchain recorded.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
