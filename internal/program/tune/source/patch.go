package source

import (
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Patch returns the change as a unified diff for `patch -p1` or `git apply`,
// in which the file is called name.
func (c Change) Patch(name string) string {
	return udiff.Unified(header("a/"+name), header("b/"+name), c.Before, c.After)
}

// header writes a name so that patch reads all of it.
func header(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.Contains(name, " ") {
		return quoted
	}
	return name
}
