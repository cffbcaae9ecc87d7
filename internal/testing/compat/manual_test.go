package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// pages returns the paths of the manual's pages.
func pages(t *testing.T) []string {
	t.Helper()
	docs, err := filepath.Glob(testenv.Root("docs", "*.md"))
	require.NoError(t, err)
	return append(docs, testenv.Root("README.md"))
}

// blocks returns a page's fenced blocks in one language.
func blocks(t *testing.T, page, language string) []string {
	t.Helper()
	var found []string
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\r?\n(.*?)^```").FindAllStringSubmatch(textOf(t, page), -1) {
		found = append(found, m[1])
	}
	return found
}
