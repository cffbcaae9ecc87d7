package backend

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
)

func TestEnvironNarrowsTheUsersOwnDevices(t *testing.T) {
	c := Config{Name: CUDA, Visible: []int{1, 0}}
	t.Setenv(VisibleVariable, "")
	assert.Equal(t, []string{"CUDA_VISIBLE_DEVICES=1,0"}, c.Environ(nil, cuda.Startup{}, ""))
	t.Setenv(VisibleVariable, "3, GPU-abc")
	assert.Equal(t, []string{"CUDA_VISIBLE_DEVICES=GPU-abc,3"}, c.Environ(nil, cuda.Startup{}, ""))
	base := []string{"CUDA_VISIBLE_DEVICES=0,1", "CUDA_VISIBLE_DEVICES=6,7"}
	assert.Equal(t, []string{"CUDA_VISIBLE_DEVICES=7,6"}, c.Environ(base, cuda.Startup{}, ""))
}

func TestEnvironKeepsTheJITOutOfTheUsersCache(t *testing.T) {
	startup := cuda.Startup{Loading: cuda.Eager, JIT: cuda.ColdCache}
	assert.Subset(t, Config{Name: Driver}.Environ(nil, startup, "private"),
		[]string{"CUDA_MODULE_LOADING=EAGER", "CUDA_CACHE_PATH=private"})

	env := Config{Name: OpenCL, Visible: []int{1}}.Environ(nil, startup, "private")
	assert.Contains(t, env, "POCL_CACHE_DIR=private")
	assert.NotContains(t, env, "CUDA_VISIBLE_DEVICES=1", "NVIDIA's OpenCL would narrow its devices twice")
}
