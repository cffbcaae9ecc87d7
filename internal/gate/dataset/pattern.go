package dataset

import (
	"regexp"
	"sync"
)

// lazily compiles a pattern at its first use. Most inputs need few of them, and
// start-up is half the time of a small comparison.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
