package sass

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

var (
	// With -rdc, a name that is private to its file gets a prefix of a stated length.
	staticPrefix = regexp.MustCompile(`^__nv_static_(\d+)_`)
	privateScope = regexp.MustCompile(`\b_INTERNAL_\w+::|\(anonymous namespace\)::`)
)

// SourceName returns a linker's name as the source has it: with namespaces and
// template arguments, and with no parameters or return type.
func SourceName(name string) string {
	if m := staticPrefix.FindStringSubmatch(name); m != nil {
		if length, err := strconv.Atoi(m[1]); err == nil && length < len(name)-len(m[0])-1 {
			name = name[len(m[0])+length+1:]
		}
	}
	name = demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams)
	return strings.ReplaceAll(privateScope.ReplaceAllString(name, ""), "()::", "::")
}
