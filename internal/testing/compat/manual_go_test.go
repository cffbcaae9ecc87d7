package compat

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// goCommand requires that a go command succeeds in dir.
func goCommand(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "go"), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// compile compiles a package as if the repository had these files, and links nothing.
func compile(t *testing.T, pkg string, files map[string]string) {
	t.Helper()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, text := range files {
		path := filepath.Join(t.TempDir(), "source.go")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		overlay.Replace[testenv.Root(name)] = path
	}
	encoded, err := json.Marshal(overlay)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, os.WriteFile(path, encoded, 0o600))
	goCommand(t, testenv.Root(), "list", "-overlay", path, "-export", "-buildvcs=false", pkg)
}

// programStart is what the tutorial's samples leave out, before the experiment.
const programStart = `package main

import (
	"context"
	"log"
	"os"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/reports"
)

var image *cuda.Image

var experiment = `

// The release tests also run the new built-in experiment, which takes nvcc.
func TestTheManualsGoSamplesCompile(t *testing.T) {
	t.Parallel()
	var samples []string
	for _, page := range pages(t) {
		samples = append(samples, blocks(t, page, "go")...)
	}
	require.Len(t, samples, 4, "give each sample of the manual its place here")
	experiment, main, echo, listEntry := samples[0], samples[1], samples[2], samples[3]

	compile(t, "./cmd/tutorial", map[string]string{
		"cmd/tutorial/main.go":    programStart + experiment + main,
		"cmd/tutorial/prepare.go": textOf(t, testenv.Root("examples", "polynomial", "experiment.go")),
	})
	compile(t, "./bench/suite", map[string]string{
		"kernels/echo.gen.go":  "package kernels\n\nvar Echo = Spin\n",
		"bench/suite/echo.go":  echo,
		"bench/suite/entry.go": "package suite\n\nimport \"gpubench/bench\"\n\nvar _ = []bench.Experiment{\n" + listEntry + "}\n",
	})
}

// The example is built with its own go.mod and go.sum, so this also fails if a
// public package comes to need another module. The release tests run it.
func TestTheExampleCompiles(t *testing.T) {
	t.Parallel()
	goCommand(t, testenv.Root("examples", "polynomial"), "vet", "-mod=readonly", ".")
}

// declaredNames returns the types, functions, methods, fields and values of the public packages.
func declaredNames(t *testing.T) names {
	t.Helper()
	declared := names{}
	addAll := func(identifiers ...*ast.Ident) {
		for _, identifier := range identifiers {
			declared.add(identifier.Name)
		}
	}
	visit := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			addAll(node.Name)
			return false
		case *ast.TypeSpec:
			addAll(node.Name)
			return node.Name.IsExported()
		case *ast.ValueSpec:
			addAll(node.Names...)
		case *ast.Field:
			addAll(node.Names...)
		}
		return true
	}
	for _, dir := range []string{"bench", "bench/result", "cuda", "reports"} {
		paths, err := filepath.Glob(testenv.Root(dir, "*.go"))
		require.NoError(t, err)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			ast.Inspect(file, visit)
		}
	}
	return declared
}

func TestTheGoNamesInTheTutorialsTextExist(t *testing.T) {
	tutorial, _, _ := strings.Cut(textOf(t, testenv.Root("docs", "extending.md")), "## Adding to the built-in suite")
	shown := names{}
	for _, span := range regexp.MustCompile("`([\\w.]+)[`(]").FindAllStringSubmatch(tutorial, -1) {
		for name := range strings.SplitSeq(span[1], ".") {
			if token.IsExported(name) && name != "TestMain" {
				shown.add(name)
			}
		}
	}
	require.Contains(t, shown, "ParseFatbin")
	assert.Empty(t, declaredNames(t).lacks(shown))
}
