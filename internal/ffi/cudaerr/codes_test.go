package cudaerr

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/standin"
)

func TestCodesMatchTheHeaders(t *testing.T) {
	// enumerators returns the name and the comment before it, by value.
	enumerators := func(header, prefix string) (names, comments map[Code]string) {
		text, err := os.ReadFile(filepath.Join(standin.Include(t), header))
		require.NoError(t, err)
		names, comments = map[Code]string{}, map[Code]string{}
		for _, m := range regexp.MustCompile(`/\*\*((?:[^*]|\*[^/])*)\*/\s+(`+prefix+`)\s+= +(\d+)`).FindAllStringSubmatch(string(text), -1) {
			value, err := strconv.Atoi(m[3])
			require.NoError(t, err)
			names[Code(value)], comments[Code(value)] = m[2], m[1]
		}
		require.Greater(t, len(names), 90)
		return names, comments
	}
	runtime, comments := enumerators("driver_types.h", `cudaSuccess|cudaError\w+`)
	driver, _ := enumerators("cuda.h", `CUDA_SUCCESS|CUDA_ERROR_\w+`)
	for code, names := range codeNames {
		assert.Equal(t, [2]string{runtime[code], driver[code]}, [2]string{names.runtime, names.driver})
	}
	for code, comment := range comments {
		// The header is silent on an uncorrectable ECC error.
		assert.Equal(t, strings.Contains(comment, "relaunched") || code == ECCUncorrectable, code.Sticky(), runtime[code])
	}
}
