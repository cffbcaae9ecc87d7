package scratch

import (
	"regexp"
	"slices"
	"strings"
)

// A path stands between these in a command, an argument or a list of folders.
var (
	beforePath = regexp.MustCompile(`(^|[\s'"=:,;<>(|&]|(^|\s)-[A-Za-z])$`)
	afterPath  = regexp.MustCompile(`^($|[/\s'":,;)|&])`)
)

// Translate makes the absolute paths of the root and of the outputs lead into
// the copy. Safety does not rest on it: a path that it misses cannot be written.
func (c *Copy) Translate(text string) string {
	l := c.listing
	names := slices.Concat([]string{l.Root, l.Alias}, l.Outputs)
	var out strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(names, func(name string) bool {
			rest, found := strings.CutPrefix(text[at:], name)
			return found && name != "" && afterPath.MatchString(rest) && beforePath.MatchString(text[:at])
		})
		if i < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		if names[i] == l.Alias {
			out.WriteString(c.Path(l.Root))
		} else {
			out.WriteString(c.Path(names[i]))
		}
		at += len(names[i])
	}
	return out.String()
}
