package probe_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/standin"
)

func TestAProgramThatComesAndGoesDuringARunIsSeen(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t), standin.NVML(t))
	for settings, want := range map[string]struct {
		disturbance string
		watched     bool
	}{
		"":                         {"", true},
		"NVML_STANDIN_HIDE=refuse": {"", false},
		"NVML_STANDIN_VISIT=2":     {"device 0 was in use by 1 other process during the run", true},
		"NVML_STANDIN_VISIT=2 NVML_STANDIN_HIDE=empty":  {"device 0 was 97% busy with other work during the run", true},
		"NVML_STANDIN_VISIT=3 NVML_STANDIN_HIDE=refuse": {"device 0 was 97% busy with other work after the run", false},
	} {
		t.Run(settings, func(t *testing.T) {
			t.Setenv("NVML_STANDIN_LOG", filepath.Join(t.TempDir(), "log"))
			setenv(t, "NVML_STANDIN_NEAR=0,0 "+settings)
			m := e2e.Measure(t, 0, "--devices", "0", "--processes", "2", "--only", "^Control/")
			assert.Equal(t, want.disturbance, m.Run.Disturbance())
			assert.Equal(t, want.watched, m.Run.Watched())
			assert.Equal(t, !want.watched, strings.Contains(m.Stderr, "an unknown number of other processes"), m.Stderr)
			text := filepath.Join(m.Dir, "bench.txt")
			assert.Equal(t, want.disturbance != "", strings.Contains(e2e.Gpubench(t, "compare", text, text).Stderr, "was disturbed"))
		})
	}
}
