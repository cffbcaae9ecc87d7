package trace

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/cubin"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/hostcode"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/sass"
)

var recordIn = flag.String("record", "", "save the events of the runs on a GPU in this `folder`")

// recording is all that the analysis reads of some runs of one program, less the folders of its files.
type recording struct {
	Cubins    map[string]*recordedCubin      `json:"cubins"`
	Frames    map[string][]finding.Place     `json:"frames"`
	Variables map[string][]hostcode.Variable `json:"variables"`
	Literals  map[string]string              `json:"literals"`
	Runs      map[string]*recordedRun        `json:"runs"`

	lock sync.Mutex
}

type recordedRun struct {
	WallNS    int64     `json:"wall_ns"`
	Processes [][]event `json:"processes"`
}

type recordedCubin struct {
	Variables []cubin.Variable `json:"variables"`
	Kernels   []string         `json:"kernels"`
	Effects   sass.Effects     `json:"effects"`
	Estimates []inspect.Read   `json:"estimates"`

	code *deviceCode
}

func newRecording() *recording {
	return &recording{Cubins: map[string]*recordedCubin{}, Frames: map[string][]finding.Place{},
		Variables: map[string][]hostcode.Variable{}, Literals: map[string]string{}, Runs: map[string]*recordedRun{}}
}

func (r *recording) cubin(name string) (*deviceCode, error) {
	c := r.Cubins[name]
	if c.code == nil {
		c.code = &deviceCode{name, c.Variables, c.Kernels}
	}
	return c.code, nil
}

func (r *recording) effects(cubin string, _ []string) (sass.Effects, error) {
	return r.Cubins[cubin].Effects, nil
}

func (r *recording) estimates(cubin string, _ int, _ []string) ([]inspect.Read, error) {
	return r.Cubins[cubin].Estimates, nil
}

func (r *recording) frames(at address, reached string) []finding.Place {
	return r.Frames[at.String()+" "+reached]
}

func (r *recording) variables(file string) []hostcode.Variable { return r.Variables[file] }

func (r *recording) literal(at address) string { return r.Literals[at.String()] }

func (run *recordedRun) replay(from files) *Report {
	var processes []*process
	for _, events := range run.Processes {
		p := newProcess(from)
		for _, e := range events {
			p.handle(&e)
		}
		processes = append(processes, p)
	}
	report := &Report{Command: []string{"./program"}, WallNS: run.WallNS}
	analyse(report, processes, from)
	return report
}

func recorded(t *testing.T, name string) *recording {
	packed, err := os.ReadFile(filepath.Join("testdata", "recorded", name+".json.gz"))
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	r := new(recording)
	require.NoError(t, json.NewDecoder(unpacker).Decode(r))
	return r
}

func (r *recording) save(t *testing.T, name string) {
	if *recordIn == "" {
		return
	}
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	require.NoError(t, err)
	require.NoError(t, json.NewEncoder(packer).Encode(r))
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(filepath.Join(*recordIn, name+".json.gz"), packed.Bytes(), 0o666))
}

// trace runs a program, and with -record adds the run to the recording.
func (r *recording) trace(t *testing.T, name string, cmd *exec.Cmd) *Report {
	run := new(recordedRun)
	var tracer Tracer
	if *recordIn != "" {
		tracer.observe = func(process int, e *event) {
			for len(run.Processes) <= process {
				run.Processes = append(run.Processes, nil)
			}
			run.Processes[process] = append(run.Processes[process], *e)
		}
		tracer.ended = func(from files) { r.keep(t, name, run, from.(*savedFiles)) }
	}
	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &said, &said
	report, err := tracer.Run(cmd)
	if !assert.NoError(t, err, "%s: %s", name, &said) {
		return &Report{}
	}
	assert.Zero(t, report.ExitStatus, "%s: %s", name, &said)
	run.WallNS = report.WallNS
	return report
}

// keep reads the files that a run's events name.
func (r *recording) keep(t *testing.T, name string, run *recordedRun, from *savedFiles) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.Runs[name] = run
	for process, events := range run.Processes {
		hostFiles, pointedAt := map[string]bool{}, map[address]bool{}
		for i, e := range events {
			switch {
			case e.Kind != named:
			case strings.HasSuffix(e.Text, ".cubin"):
				events[i].Text = r.keepCubin(t, e.Text, from)
			case filepath.IsAbs(e.Text):
				events[i].Text = filepath.Base(e.Text)
			default:
				call, callers := parseSite(e.Text)
				framesAbove(call, callers, frameKeeper{from, r})
				lines := strings.Split(e.Text, "\n")
				for j, line := range lines {
					if at, ok := parseAddress(line); ok && filepath.IsAbs(at.file) {
						lines[j] = fmt.Sprintf("%x %s", at.offset, filepath.Base(at.file))
						hostFiles[at.file], pointedAt[at] = true, j == 0
						if j == 0 {
							r.Literals[at.String()] = from.literal(at)
						}
					}
				}
				events[i].Text = strings.Join(lines, "\n")
			}
		}
		for file := range hostFiles {
			r.keepVariables(file, pointedAt, from)
		}
		run.Processes[process] = r.withoutOtherShadows(events)
		renumber(run.Processes[process])
	}
}

// withoutOtherShadows drops the changes to variables that were not kept, of which the runtime has hundreds.
func (r *recording) withoutOtherShadows(events []event) []event {
	names := map[uint64]string{}
	return slices.DeleteFunc(events, func(e event) bool {
		if e.Kind == named {
			names[e.Object] = e.Text
		}
		return e.Kind == shadowChanged && !slices.ContainsFunc(r.Variables[names[e.Object]], func(v hostcode.Variable) bool { return v.Address == e.Offset })
	})
}

// keepCubin names a cubin by its contents, since its name differs in each process.
func (r *recording) keepCubin(t *testing.T, file string, from *savedFiles) string {
	data, err := os.ReadFile(from.path(file))
	assert.NoError(t, err)
	name := fmt.Sprintf("%.6x.cubin", sha256.Sum256(data))
	code, err := from.cubin(file)
	if assert.NoError(t, err) && r.Cubins[name] == nil {
		c := &recordedCubin{Variables: code.variables, Kernels: code.kernels}
		c.Effects, err = from.effects(file, code.kernels)
		assert.NoError(t, err)
		if len(code.kernels) == 1 { // only such small programs fill the GPU
			c.Estimates, err = from.estimates(file, 90, code.kernels)
			assert.NoError(t, err)
			for i := range c.Estimates {
				c.Estimates[i].File = baseOf(c.Estimates[i].File)
			}
		}
		r.Cubins[name] = c
	}
	return name
}

func baseOf(path string) string {
	_, name := filepath.Split(path)
	return name
}

// frameKeeper keeps the frames that it is asked for.
type frameKeeper struct {
	files
	in *recording
}

func (k frameKeeper) frames(at address, reached string) []finding.Place {
	frames := k.files.frames(at, reached)
	for i := range frames {
		frames[i].File = baseOf(frames[i].File)
	}
	k.in.Frames[at.String()+" "+reached] = frames
	return frames
}

// keepVariables keeps those that have a device variable's name, or that a failed call was given.
func (r *recording) keepVariables(file string, pointedAt map[address]bool, from files) {
	onDevice := map[string]bool{}
	for c := range maps.Values(r.Cubins) {
		for _, v := range c.Variables {
			onDevice[sass.SourceName(v.Name)] = true
		}
	}
	for _, v := range from.variables(file) {
		if kept := r.Variables[baseOf(file)]; (onDevice[v.Name] || pointedAt[address{file, v.Address}]) && !slices.Contains(kept, v) {
			r.Variables[baseOf(file)] = append(kept, v)
		}
	}
}

// renumber gives digests and handles small numbers, which compress well.
func renumber(events []event) {
	const large, apart = 1 << 24, 4 // a handle is a multiple of four
	numbers := map[uint64]uint64{}
	var epoch int64
	for i := range events {
		e := &events[i]
		for _, field := range []*uint64{&e.Site, &e.Context, &e.Stream, &e.Graph, &e.Node, &e.Module, &e.Object, &e.Hash} {
			if *field >= large {
				if numbers[*field] == 0 {
					numbers[*field] = 1000 + apart*uint64(len(numbers))
				}
				*field = numbers[*field]
			}
		}
		if e.Start != 0 && epoch == 0 {
			epoch = e.Start - 1e9
		}
		if e.Start != 0 {
			e.Start -= epoch
		}
	}
}
