// Package version says which gpubench this is.
package version

import "runtime/debug"

// stamp is set by the linker in a packaged build.
var stamp string

// String returns the packaged version, else the one that Go recorded, else "devel".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == "gpubench" && len(info.Main.Version) > 0 && info.Main.Version[0] == 'v' {
		return info.Main.Version
	}
	return "devel"
}
