package trace

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// recording is all that the analysis reads of one run, less what would name the machine.
type recording struct {
	WallNS    int64                     `json:"wall_ns"`
	Modules   map[string]recordedModule `json:"modules"`
	Shadows   map[uint64]string         `json:"shadows"`
	Processes [][]event                 `json:"processes"`
}

type recordedModule struct {
	Variables []cubin.Variable      `json:"variables"`
	Kernels   []string              `json:"kernels"`
	Uses      map[string][]sass.Use `json:"uses"`
}

func (r *recording) module(cubin string) (*module, error) {
	m := r.Modules[cubin]
	return &module{m.Variables, m.Kernels, func() (map[string][]sass.Use, error) { return m.Uses, nil }}, nil
}

func (r *recording) shadow(_ string, address uint64) string { return r.Shadows[address] }

var recordTo = flag.String("record", "", "trace the program that follows the flags, and save its events in this `file`")

// TestRecord makes the files in testdata, on a machine with a GPU.
func TestRecord(t *testing.T) {
	if *recordTo == "" {
		t.Skip("it runs only with -record")
	}
	r := recording{Modules: map[string]recordedModule{}, Shadows: map[uint64]string{}}
	tracer := Tracer{
		observe: func(process int, e *event) {
			for len(r.Processes) <= process {
				r.Processes = append(r.Processes, nil)
			}
			r.Processes[process] = append(r.Processes[process], *e)
		},
		ended: func(from files) { r.keep(t, from) },
	}
	cmd := exec.Command(flag.Arg(0), flag.Args()[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	report, err := tracer.Run(cmd)
	require.NoError(t, err)
	t.Log("\n" + report.Document().String())
	r.WallNS = report.WallNS
	encoded, err := json.Marshal(r)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(*recordTo, append(bytes.ReplaceAll(encoded, []byte(`{"kind"`), []byte("\n{\"kind\"")), '\n'), 0o666))
}

// keep reads the files that the events name.
func (r *recording) keep(t *testing.T, from files) {
	for _, events := range r.Processes {
		names := map[uint64]string{}
		for i, e := range events {
			switch e.Kind {
			case named:
				names[e.Object] = e.Text
				if filepath.IsAbs(e.Text) {
					events[i].Text = filepath.Base(e.Text)
				}
			case moduleLoaded:
				m, err := from.module(names[e.Object])
				require.NoError(t, err)
				uses, err := m.uses()
				require.NoError(t, err)
				r.Modules[names[e.Object]] = recordedModule{m.variables, m.kernels, uses}
			case failed:
				r.Shadows[e.Offset] = from.shadow(names[e.Hash], e.Offset)
			}
		}
	}
}
