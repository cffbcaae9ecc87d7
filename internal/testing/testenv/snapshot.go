package testenv

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Snapshot describes each entry below dir by its mode, time and content, so that any change shows.
func Snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	entries := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path) // only a link has one
		entries[path] = fmt.Sprintf("%s %s %x %s", info.Mode(), info.ModTime(), sha256.Sum256(content), target)
		return err
	}))
	return entries
}
