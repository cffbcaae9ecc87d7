// Package version says which gpubench this is.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// stamp is set by the linker in a packaged build.
var stamp string

// String returns the version that the binary was stamped with, else its tag or
// commit as Go recorded them, else "devel". Go records neither for `go run`.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamp == "" && info.Main.Path == "gpubench" {
		return recorded(info)
	}
	return cmp.Or(stamp, unknown)
}

const unknown = "devel"

func recorded(info *debug.BuildInfo) string {
	if strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	commit, changed := "", ""
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value[:min(len(setting.Value), 12)]
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			changed = "-dirty"
		}
	}
	if commit == "" {
		return unknown
	}
	return commit + changed
}
