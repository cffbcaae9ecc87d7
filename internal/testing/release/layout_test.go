//go:build release && linux && amd64

package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer"
	"gpubench/internal/testing/testenv"
)

func (s shell) write(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(s.dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// The kernel, the file and the line are those that docs/extending.md prints.
func TestANewExperimentIsItsKernelItsFileAndOneLine(t *testing.T) {
	t.Parallel()
	s := emptyFolder(t, "PATH="+testenv.Tool(t, "cuda-12.9", "bin")+":"+os.Getenv("PATH"), "GPUBENCH_BACKEND=emu")
	repository().run(t, "cp", "-R", "go.mod", "go.sum", "bench", "cmd", "cuda", "internal", "kernels", "reports", "scripts", s.dir)
	_, section, _ := strings.Cut(read(t, testenv.Root("docs", "extending.md")), "## Adding to the built-in suite")
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1)
	require.Len(t, blocks, 3)
	s.write(t, "kernels/echo.cu", blocks[0][1])
	s.write(t, "bench/suite/echo.go", blocks[1][1])
	s.write(t, "bench/suite/suite.go", strings.Replace(read(t, s.dir, "bench/suite/suite.go"), "},\n\t}\n", "},\n"+blocks[2][1]+"}\n", 1))
	s.run(t, "scripts/build-kernels.sh", "echo")
	s.run(t, "go", "build", "-trimpath", "./cmd/gpubench")

	assert.Contains(t, s.run(t, "./gpubench", "list"), "Echo/from=pinned")
	text := s.run(t, "./gpubench", "run", "--backend", "emu", "--quick", "--only", "^Echo", "--out", "out")
	assert.Contains(t, text, "echo-pinned")
	requireRun(t, filepath.Join(s.dir, "out"), "emu", "Echo")
	assert.Contains(t, read(t, s.dir, "out", "report.html"), "Set a constant, and read it in a kernel")
	assert.FileExists(t, filepath.Join(s.dir, "out", "plots", "echo.png"))

	var report struct{ Answers []answer.Answer }
	require.NoError(t, json.Unmarshal([]byte(s.run(t, "./gpubench", "report", "out/results.json", "--format", "json")), &report))
	require.Len(t, report.Answers, 1)
	assert.Equal(t, "Is pinned slower than pageable?", report.Answers[0].Question)
	assert.NotNil(t, report.Answers[0].High)

	benchmarks := s.run(t, "go", "test", "-trimpath", "-vet=off", "-run", "^$", "-bench", "Other", "-benchtime", "2x", "./bench")
	assert.Regexp(t, `(?m)^BenchmarkOther/Echo/from=pinned\S*\s+\d+\s+\S+ ns/op`, benchmarks)
	assert.NotContains(t, benchmarks, "Other/Copy")
}

func TestInternalHasTheFoldersOfTheMap(t *testing.T) {
	entries, err := os.ReadDir(testenv.Root("internal"))
	require.NoError(t, err)
	for _, entry := range entries {
		assert.Contains(t, read(t, testenv.Root("CONTRIBUTING.md")), "| `internal/"+entry.Name()+"` |")
	}
}

func TestAnImportAgainstTheDirectionFailsTheLint(t *testing.T) {
	t.Parallel()
	// A shared cache would give the findings of the last run, with its paths.
	linter, s := testenv.Tool(t, "golangci-lint", "bin", "golangci-lint"), emptyFolder(t, "GOLANGCI_LINT_CACHE="+t.TempDir())
	s.write(t, "go.mod", "module gpubench\n\ngo 1.26\n")
	s.write(t, ".golangci.yml", read(t, testenv.Root(".golangci.yml")))
	imports := []struct{ from, allowed, refused string }{
		{"internal/text", "internal/stat", "internal/ffi"},
		{"internal/stat", "internal/text", "bench/result"},
		{"internal/ffi", "internal/text", "cuda"},
		{"internal/backend", "cuda", "internal/measure"},
		{"internal/measure", "internal/backend", "internal/machine"},
		{"internal/machine", "kernels", "internal/gate"},
		{"internal/answer", "bench/result", "cuda"},
		{"internal/render", "internal/text", "bench/result"},
		{"internal/gate", "internal/render", "reports"},
		{"internal/fleet", "internal/answer", "internal/gate"},
		{"internal/program", "internal/machine", "internal/gate"},
		{"internal/cli", "reports", "internal/testing"},
		{"bench/suite", "internal/measure", "internal/backend"},
		{"reports", "internal/answer", "internal/measure"},
	}
	var want []string
	for _, i := range imports {
		s.write(t, i.allowed+"/leaf/leaf.go", "package leaf\n")
		s.write(t, i.refused+"/leaf/leaf.go", "package leaf\n")
		s.write(t, i.from+"/user/user.go", fmt.Sprintf("package user\n\nimport _ \"gpubench/%s/leaf\"\nimport _ \"gpubench/%s/leaf\"\n", i.allowed, i.refused))
		want = append(want, i.from+"/user/user.go:4")
	}
	status, output := s.try(t, linter, "run", "--enable-only", "depguard", "./...")
	assert.Equal(t, 1, status, output)
	assert.ElementsMatch(t, want, regexp.MustCompile(`(?m)^\S+\.go:\d+`).FindAllString(output, -1), output)
}
