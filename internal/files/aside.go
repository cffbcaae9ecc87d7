package files

import (
	"os"
	"strconv"
)

// SetAside moves whatever is at path, if anything, to stem+suffix. Where that is
// taken it uses stem-2+suffix, and so on, so that nothing is lost.
func SetAside(path, stem, suffix string) error {
	if !exists(path) {
		return nil
	}
	n := 1
	for exists(numbered(stem, n, suffix)) {
		n++
	}
	return os.Rename(path, numbered(stem, n, suffix))
}

func numbered(stem string, n int, suffix string) string {
	if n == 1 {
		return stem + suffix
	}
	return stem + "-" + strconv.Itoa(n) + suffix
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
