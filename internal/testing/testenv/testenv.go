// Package testenv finds the tools and data that some tests need. A test that
// lacks a tool is skipped with its name, or fails if GPUBENCH_REQUIRE_TOOLS is set.
package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Missing ends a test that cannot run for want of what.
func Missing(t testing.TB, what string) {
	t.Helper()
	missing(t, what, remedies[what])
}

// missing gives its reason in the form that scripts/testsummary reads.
func missing(t testing.TB, what, remedy string) {
	t.Helper()
	if remedy != "" {
		what += " (" + remedy + ")"
	}
	if os.Getenv("GPUBENCH_REQUIRE_TOOLS") != "" {
		t.Fatalf("missing tool: %s", what)
	}
	Skip(t, "missing tool: "+what)
}

// Skip ends a test that this machine cannot run, and notes why in the file that
// scripts/verify-gpu.sh prints.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if path := os.Getenv("GPUBENCH_SKIP_LOG"); path != "" {
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(t, err)
		test, _, _ := strings.Cut(t.Name(), "/")
		fmt.Fprintf(log, "%s (%s)\n", reason, test)
		require.NoError(t, log.Close())
	}
	t.Skip(reason)
}

// Program returns the path of the first of names that is on PATH.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, names[0], cmp.Or(remedies[names[0]], "apt install "+names[0]))
	return ""
}

// Tool returns a path inside the folder that scripts/tools.sh installs into,
// such as Tool(t, "cuda-12.9", "bin", "nvcc").
func Tool(t testing.TB, elements ...string) string {
	t.Helper()
	dir := os.Getenv("GPUBENCH_TOOLS")
	if dir == "" {
		cache, _ := os.UserCacheDir() // with no cache folder, the tool is missing
		dir = filepath.Join(cache, "gpubench")
	}
	path := filepath.Join(append([]string{dir}, elements...)...)
	if _, err := os.Stat(path); err != nil {
		missing(t, elements[0], "scripts/tools.sh "+elements[0])
	}
	return path
}

// OpenCLHeaders ends a test that compiles against Khronos's headers, if they are missing.
func OpenCLHeaders(t testing.TB) {
	t.Helper()
	if _, err := os.Stat("/usr/include/CL/cl.h"); err != nil {
		Missing(t, "OpenCL's headers")
	}
}

// UsePoCL leaves OpenCL with two PoCL devices and a private kernel cache.
func UsePoCL(t testing.TB) {
	t.Helper()
	const icd = "/etc/OpenCL/vendors/pocl.icd"
	if _, err := os.Stat(icd); err != nil {
		Missing(t, "PoCL")
	}
	Program(t, "ld") // PoCL links its kernels with it
	t.Setenv("OCL_ICD_VENDORS", icd)
	t.Setenv("POCL_DEVICES", "pthread pthread")
	t.Setenv("POCL_CACHE_DIR", t.TempDir())
}

// FieldData returns a path inside GPUBENCH_FIELD_DATA, the folder of other
// people's real measurements. They are not part of the repository, so the test
// is skipped without them.
func FieldData(t testing.TB, elements ...string) string {
	t.Helper()
	dir := os.Getenv("GPUBENCH_FIELD_DATA")
	if dir == "" {
		Skip(t, "missing data: other people's measurements (set GPUBENCH_FIELD_DATA, as CONTRIBUTING.md says)")
	}
	return filepath.Join(append([]string{dir}, elements...)...)
}

// root is found from the folder that a test starts in, since -trimpath takes
// the sources' paths out of the binary.
var root = func() string {
	dir, _ := os.Getwd() // an empty one fails the test that needs a file
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Root returns a path inside the repository.
func Root(elements ...string) string {
	return filepath.Join(append([]string{root}, elements...)...)
}
