package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/testing/standin"
)

func TestCheckOnTheEmulator(t *testing.T) {
	o := Gpubench(t, "check", "--backend", "emu", "--devices", "3,1", "--contexts", "3")
	assert.Zero(t, o.Status, o.Stderr)
	assert.Regexp(t, `^\[emulated\] `, o.Stdout)
	assert.Contains(t, o.Stdout, "saw: a kernel on device 1 still reads zeros")
	assert.Contains(t, o.Stdout, "saw: a kernel in context 3 of device 3 still reads zeros")
	assert.Contains(t, o.Stdout, "[emulated] 13 passed, 0 failed, 0 skipped\n")
	assert.Equal(t, 13, strings.Count(o.Stdout, "fix: "))
}

func TestCheckOutlivesACrash(t *testing.T) {
	o := Gpubench(t, "check", "--backend", "emu", "--emu", "crash.MemcpyFromSymbol=1", "--devices", "0")
	assert.Equal(t, 1, o.Status)
	assert.Contains(t, o.Stdout, "why: cudaMemcpyFromSymbol: the worker crashed")
	assert.Contains(t, o.Stdout, "11 passed, 1 failed, 1 skipped")
}

func TestCheckRefusesBadDevices(t *testing.T) {
	for devices, cause := range map[string]string{"9": "device 9", "1,1": "device 1 twice"} {
		o := Gpubench(t, "check", "--backend", "emu", "--devices", devices)
		assert.Equal(t, 2, o.Status)
		assert.Contains(t, o.Stderr, cause)
		assert.Empty(t, o.Stdout)
	}
}

func TestCheckThroughTheRealBindings(t *testing.T) {
	o := Gpubench(t, "check", "--backend", "cuda", "--cudart", standin.Runtime(t))
	assert.Zero(t, o.Status, o.Stderr)
	assert.Contains(t, o.Stdout, "[emulated] 12 passed, 0 failed, 1 skipped", "a stand-in compiles no PTX")

	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(standin.Driver(t)))
	o = Gpubench(t, "check", "--backend", "driver")
	assert.Zero(t, o.Status, o.Stderr)
	assert.Contains(t, o.Stdout, "[emulated] 10 passed, 0 failed, 3 skipped")
}

func TestCheckCatchesAMisbehavingLibrary(t *testing.T) {
	library := standin.Runtime(t)
	for misbehaviour, title := range map[string]string{
		"shared-symbols":   "A symbol exists once on each device",
		"peer-symbols":     "Peer access does not share a symbol",
		"wrong-address":    "A symbol reads back the same",
		"short-pointers":   "A pointer symbol",
		"merged-externs":   "Without -rdc=true",
		"split-externs":    "With -rdc=true",
		"no-bounds":        "A copy past a symbol's end",
		"names-as-symbols": "A symbol's name as a string",
	} {
		t.Setenv("STANDIN_MISBEHAVE", misbehaviour)
		o := Gpubench(t, "check", "--backend", "cuda", "--cudart", library)
		assert.Equal(t, 1, o.Status, misbehaviour)
		assert.Contains(t, o.Stdout, "FAIL  "+title, misbehaviour)
	}
}
