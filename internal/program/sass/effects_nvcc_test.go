//go:build release && !race

package sass

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// eachBuild compiles a source for several architectures, with and without -rdc.
func eachBuild(t *testing.T, source string, check func(t *testing.T, c *Cubin, dump Cuobjdump, linked bool)) {
	for _, arch := range []string{"sm_75", "sm_90", "sm_120"} {
		for _, linked := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s rdc=%t", arch, linked), func(t *testing.T) {
				dir := t.TempDir()
				path, object := filepath.Join(dir, "a.cubin"), filepath.Join(dir, "a.o")
				if linked {
					tool(t, "nvcc", "-arch", arch, "-rdc=true", "-c", "-o", object, source)
					tool(t, "nvcc", "-arch", arch, "-dlink", "-cubin", "-o", path, object, "-lcudadevrt")
				} else {
					tool(t, "nvcc", "-arch", arch, "-cubin", "-o", path, source)
				}
				c, err := OpenCubin(path)
				require.NoError(t, err)
				check(t, c, Cuobjdump(testenv.Tool(t, "cuda-12.9", "bin", "cuobjdump")), linked)
			})
		}
	}
}

// claim says something of one byte, such as that it is stored.
type claim struct {
	what, variable string
	offset         int
}

// truth is what the comment before a kernel claims. The value says whether the claim must be proved.
type truth map[claim]bool

func truthsIn(t *testing.T, source string) (kernels []string, truths map[string]truth) {
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	truths = map[string]truth{}
	for _, m := range regexp.MustCompile(`// (.*)\nKERNEL (\w+)`).FindAllStringSubmatch(string(text), -1) {
		kernels = append(kernels, m[2])
		truths[m[2]] = truth{}
		for item := range strings.SplitSeq(strings.TrimPrefix(m[1], "nothing"), ",") {
			var c claim
			var end int
			if item != "" {
				_, err = fmt.Sscan(item, &c.what, &c.variable, &c.offset, &end)
				require.NoError(t, err, item)
			}
			required := c.what != "maybe" && !strings.HasSuffix(item, "?")
			c.what = strings.Replace(c.what, "maybe", "always", 1)
			for ; c.offset < end; c.offset++ {
				truths[m[2]][c] = required
			}
		}
	}
	return kernels, truths
}

// faults compares uses with the truth. A part is also wrong if it leaves out bytes that are reached.
func (want truth) faults(uses []Use) (faults []string) {
	got, vague := map[claim]bool{}, map[claim]bool{}
	for _, u := range uses {
		what := map[Access]string{Load: "load", Atomic: "atomic", Store: "store"}[u.Access]
		if u.Bytes == 0 && what != "" {
			vague[claim{what, u.Variables[0], 0}] = true
		}
		for offset := u.Offset; offset < u.Offset+u.Bytes; offset++ {
			if what != "" {
				got[claim{what, u.Variables[0], offset}] = true
			}
			if u.Always {
				got[claim{"always", u.Variables[0], offset}] = true
			}
		}
	}
	for c := range got {
		if _, holds := want[c]; !holds {
			faults = append(faults, fmt.Sprint("wrong ", c.what, " ", c.variable))
		}
	}
	for c, required := range want {
		switch {
		case got[c]:
		case c.what != "always" && !vague[claim{c.what, c.variable, 0}]:
			faults = append(faults, fmt.Sprint("lost ", c.what, " ", c.variable))
		case required:
			faults = append(faults, fmt.Sprint("unproved ", c.what, " ", c.variable))
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}

func TestEffectsOfCompiledKernels(t *testing.T) {
	const source = "testdata/effects.cu"
	kernels, truths := truthsIn(t, source)
	require.NotEmpty(t, kernels)
	eachBuild(t, source, func(t *testing.T, c *Cubin, dump Cuobjdump, _ bool) {
		effects, err := dump.Effects(t.Context(), c, kernels)
		require.NoError(t, err)
		assert.Empty(t, effects.Unfollowed)
		for _, kernel := range kernels {
			assert.Empty(t, truths[kernel].faults(effects.Uses[kernel]), "%s: %v", kernel, effects.Uses[kernel])
		}
	})
}

func TestEffectsOfCompiledHiddenWrites(t *testing.T) {
	eachBuild(t, "testdata/hidden.cu", func(t *testing.T, c *Cubin, dump Cuobjdump, linked bool) {
		kernels := []string{"make", "count", "publish", "choose", "plain", "hit", "act"}
		hidden := []string{"by_accessor", "by_escape", "by_initialiser", "by_pointer", "by_virtual"}
		if linked {
			kernels = append(kernels, "parent")
			hidden = append(hidden, "by_launch")
		}
		effects, err := dump.Effects(t.Context(), c, kernels)
		require.NoError(t, err)
		assert.Equal(t, kernels[5:], effects.Unfollowed)
		assert.Subset(t, effects.Hidden, hidden)
		assert.NotContains(t, effects.Hidden, "direct")
		written := slices.Clone(effects.Hidden)
		for _, u := range effects.Uses["choose"] {
			written = append(written, u.Variables...)
		}
		assert.Subset(t, written, []string{"by_left", "by_right"})

		waiting, err := dump.Effects(t.Context(), c, []string{"await"})
		require.NoError(t, err)
		assert.Equal(t, []string{"flag", "lock"}, waiting.Polled)

		initialised := map[string]bool{}
		for _, v := range c.Variables {
			initialised[v.Name] = v.Initialised
		}
		assert.Subset(t, initialised, map[string]bool{"direct": false, "zeros": false, "only_read": true, "where": true, "last_set": true})

		functions, err := dump.DisassembleOnly(t.Context(), c, []string{"plain"})
		require.NoError(t, err)
		require.Len(t, functions, 1)
		all, err := dump.Disassemble(t.Context(), c)
		require.NoError(t, err)
		assert.Contains(t, all, functions[0])
	})
}
