package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*\S)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// mention is how code and scripts name a page, from the repository's root.
	mention = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
	// packagePath is how a page names a folder or file of internal.
	packagePath = regexp.MustCompile(`\binternal(/[\w-]+)+(\.(go|sh|md))?`)
	source      = regexp.MustCompile(`(\.(go|sh|ya?ml|cu|cuh|cl|c|cc|h|py|tmpl)|Makefile|\.ci/run)$`)
)

// anchors returns the anchors that GitHub gives a page's headings.
func anchors(page string) []string {
	var all []string
	for _, m := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return all
}

// targets returns what a file refers to, as paths from the root.
func targets(name, text string) []string {
	if path.Ext(name) != ".md" {
		return mention.FindAllString(text, -1)
	}
	found := packagePath.FindAllString(text, -1)
	for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
		switch target := m[1]; {
		case strings.HasPrefix(target, "#"):
			found = append(found, name+target)
		case !strings.Contains(target, ":"):
			found = append(found, path.Join(path.Dir(name), target))
		}
	}
	return found
}

func resolves(tree fs.FS, target string) bool {
	file, anchor, anchored := strings.Cut(target, "#")
	if !anchored {
		_, err := fs.Stat(tree, file)
		return err == nil
	}
	page, err := fs.ReadFile(tree, file)
	return err == nil && slices.Contains(anchors(string(page)), anchor)
}

// broken lists the references in the tree's pages and sources that lead nowhere.
func broken(t *testing.T, tree fs.FS) []string {
	t.Helper()
	var faults []string
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", "dist", "shared", "internal/testing/manual"}, name) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || path.Ext(name) != ".md" && !source.MatchString(name) {
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		for _, target := range targets(name, string(text)) {
			if !resolves(tree, target) {
				faults = append(faults, fmt.Sprintf("%s: %s", name, target))
			}
		}
		return err
	}))
	return faults
}

func TestEveryReferenceResolves(t *testing.T) {
	assert.Empty(t, broken(t, os.DirFS(testenv.Root())))
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	tree := os.DirFS(testenv.Root())
	readme, err := fs.ReadFile(tree, "README.md")
	require.NoError(t, err)
	pages, err := fs.Glob(tree, "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	assert.Subset(t, targets("README.md", string(readme)), pages)
}

func TestBrokenReferencesAreFound(t *testing.T) {
	assert.Equal(t, []string{"docs/a.md: internal/gone", "docs/a.md: docs/b.md", "docs/a.md: docs/a.md#comment", "main.go: docs/a.md#gone"},
		broken(t, fstest.MapFS{
			"docs/a.md": {Data: []byte("# `go test` -bench\n[ok](#go-test--bench) [ok](../main.go) `f[i](x)` `internal/gone`\n" +
				"[no](b.md) [no](#comment)\n```sh\n# comment\n```\n")},
			"main.go": {Data: []byte("// See docs/a.md and docs/a.md#gone.\n")},
		}))
}
