package opencl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// compiler returns a command that runs gcc on source, after Khronos's headers.
func compiler(t *testing.T, version int, source string, flags ...string) *exec.Cmd {
	t.Helper()
	testenv.OpenCLHeaders(t)
	gcc := exec.Command(testenv.Program(t, "gcc"), append(flags, "-xc", "-")...)
	gcc.Stdin = strings.NewReader(fmt.Sprintf(
		"#define CL_TARGET_OPENCL_VERSION %d\n#include <CL/cl.h>\n#include <CL/cl_ext.h>\n%s", version, source))
	return gcc
}

// inspect visits the syntax of the package, without its tests.
func inspect(t *testing.T, visit func(file string, node ast.Node)) {
	t.Helper()
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		require.NoError(t, err)
		ast.Inspect(syntax, func(node ast.Node) bool { visit(file, node); return true })
	}
}

// macro turns devicePCIBusInfoKhr into CL_DEVICE_PCI_BUS_INFO_KHR.
func macro(name string) string {
	words := regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_$2")
	return "CL_" + strings.ToUpper(regexp.MustCompile(`([A-Z])([A-Z][a-z])`).ReplaceAllString(words, "${1}_$2"))
}

func TestConstantsMatchTheHeaders(t *testing.T) {
	var checks []string
	check := func(name string, value any) {
		checks = append(checks, fmt.Sprintf(`_Static_assert(%s == (%v), "%[1]s");`, name, value))
	}
	inspect(t, func(file string, node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && (file == "constants.go" || file == "status.go" && spec.Type != nil) {
			check(macro(spec.Names[0].Name), types.ExprString(spec.Values[0]))
		}
	})
	require.Greater(t, len(checks), 40)
	for s, known := range statuses {
		check(known.name, int32(s))
	}
	for _, name := range []string{"size_t", "cl_mem", "cl_ulong", "cl_bitfield", "cl_context_properties"} {
		check("sizeof("+name+")", wordBytes)
	}
	output, err := compiler(t, 300, strings.Join(checks, "\n"), "-fsyntax-only").CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

// signature is a function's result type and its parameters, as C declares them.
type signature struct {
	result string
	params []string
}

// signatures reads the declarations of OpenCL 1.2.
func signatures(t *testing.T) map[string]signature {
	t.Helper()
	text, err := compiler(t, 120, "", "-E", "-P").Output()
	require.NoError(t, err)
	callback := regexp.MustCompile(`\)\s*\([^()]*\)`) // a function pointer's own parameters
	all := map[string]signature{}
	for _, match := range regexp.MustCompile(`extern\s+([\w *]+?)\s+(cl\w+)\(([^;]*)\)\s*;`).FindAllStringSubmatch(string(text), -1) {
		all[match[2]] = signature{match[1], strings.Split(callback.ReplaceAllString(match[3], ")"), ",")}
	}
	return all
}

// Every call in the source, with what its helper adds, has to fit the header.
func TestCallsMatchTheHeaders(t *testing.T) {
	declared := signatures(t)
	supplied := map[string]int{"call": 0, "status": 0, "create": 0, "query": 2, "enqueue": 3, "list": 2}
	unused := new(loader).functions()
	inspect(t, func(file string, node ast.Node) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			return
		}
		helper, name := loaderCall(call)
		if name == "" {
			return
		}
		delete(unused, name)
		want := declared[name]
		require.Len(t, want.params, len(call.Args)+supplied[helper], "%s in %s", name, file)
		if helper == "create" {
			assert.Contains(t, want.params[len(want.params)-1], "errcode_ret", name)
		} else {
			assert.Equal(t, "cl_int", want.result, name)
		}
	})
	assert.Empty(t, unused)
}

// loaderCall names the helper and the OpenCL function in cl.Finish.call(…),
// q.enqueue(&cl.EnqueueCopyBuffer, …) or list(&cl.GetDeviceIDs, …).
func loaderCall(call *ast.CallExpr) (helper, function string) {
	match := regexp.MustCompile(`^[\w.]*\bcl\.(\w+)\.(\w+)\(|^(?:q\.)?(enqueue|list)\(&[\w.]*\bcl\.(\w+)`).
		FindStringSubmatch(types.ExprString(call))
	if match == nil || strings.Contains(types.ExprString(call.Fun), "(") {
		return "", ""
	}
	return match[2] + match[3], "cl" + match[1] + match[4]
}
