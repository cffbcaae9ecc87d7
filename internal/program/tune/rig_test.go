package tune

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/sandbox"
	"gpubench/internal/program/trace"
	"gpubench/internal/testing/testenv"
)

// rig is a project with no compiler and no GPU. Its "program" is the text of
// its source and flags, from which the test says how a run goes.
type rig struct {
	Config
	t *testing.T
	// behave fills in a process, which begins with a kernel "k" of 1 ms.
	behave func(p *process)
	runs   int
	random *rand.Rand
}

type process struct {
	*exec.Cmd
	text, stdout, signal string
	status               int
	ms                   map[string]float64
	// download is what it gets back from the device, and results the rest of what the tracer sees.
	download string
	results  trace.Results
	// upload is what it gives the table box, and findings what a plain trace of it finds.
	upload   string
	findings []finding.Finding
	// script, if set, is really run, where and how the program would be.
	script string
}

// global reports whether this build has the symbol in global memory.
func (p *process) global(name string) bool {
	for _, s := range declared(p.text).Symbols {
		if s.Name == name {
			return s.Space == inspect.Global
		}
	}
	return false
}

// fakeBuild notes a step in the file that --time names, as nvcc does.
const fakeBuild = `{ cat main.cu; echo "$NVCC_APPEND_FLAGS"; } >app && chmod +x app && echo cicc >"$TMPDIR/../nvcc-steps"`

func newRig(t *testing.T, text string, behave func(p *process)) *rig {
	if sandbox.Available() != nil {
		testenv.Missing(t, "Landlock and seccomp")
	}
	r := &rig{t: t, behave: behave, random: rand.New(rand.NewPCG(1, 2))}
	r.Config = Config{Dir: behindLinks(t.TempDir()), Build: fakeBuild, Args: []string{"./app"}, Stdin: strings.NewReader(""), Log: io.Discard,
		Tools: Tools{Capabilities: func(context.Context) ([]int, error) { return []int{90}, nil }, Inspect: fakeInspect, Trace: r.trace}}
	r.write("main.cu", text)
	return r
}

func (r *rig) write(name, text string) {
	path := filepath.Join(r.Dir, name)
	require.NoError(r.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

// fakeDeclaration is "__constant__ int name[N];", with or without an initialiser. A name that starts with
// "lut" is read per thread, one with "fixed" at fixed offsets, one with "idle" only by a kernel that never runs, and any other in a loop.
var fakeDeclaration = regexp.MustCompile(`__(constant|device)__ (?:\S+ )??(?:const )?int (\w+)\[(\d+)\]( =)?`)

// fakeStore is "name[0] =", and fakeMark a variable that tune has added.
var (
	fakeStore = regexp.MustCompile(`(\w+)\[0\] =`)
	fakeMark  = regexp.MustCompile(`gpubench_mark_\w+`)
)

func declared(text string) *inspect.Report {
	code := &inspect.Report{Variables: map[string]inspect.Variable{}, Digests: []string{strings.Join(strings.Fields(strings.ReplaceAll(text, "#pragma unroll", "")), " ")}}
	code.Writes.Stored = map[string]string{}
	for _, m := range fakeStore.FindAllStringSubmatch(text, -1) {
		code.Writes.Stored[m[1]] = "k"
	}
	for _, name := range fakeMark.FindAllString(text, -1) {
		code.Symbols = append(code.Symbols, inspect.Symbol{Name: name, Space: inspect.Global})
	}
	for _, m := range fakeDeclaration.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(m[3])
		s := inspect.Symbol{Name: m[2], Space: inspect.Global, Bytes: 4 * count}
		if m[1] == "constant" {
			read := inspect.Read{Kernel: "k", Symbol: s.Name, Kind: inspect.Uniform}
			if strings.HasPrefix(s.Name, "lut") {
				read.Kind = inspect.PerThread
			} else if strings.HasPrefix(s.Name, "fixed") {
				read.Kind, read.Advice = inspect.Fixed, readcost.Constant
			}
			s.Space, code.Reads = inspect.Constant, append(code.Reads, read)
		}
		v := inspect.Variable{Users: []string{"k", "other"}, Settable: m[4] == ""}
		if strings.HasPrefix(s.Name, "idle") {
			v.Users = []string{"unlaunched"}
		}
		code.Symbols, code.Variables[s.Name] = append(code.Symbols, s), v
	}
	return code
}

func fakeInspect(_ context.Context, paths []string, _ inspect.Options) (*inspect.Report, error) {
	text, err := os.ReadFile(paths[0])
	return declared(string(text)), err
}

func (r *rig) trace(tracer trace.Tracer, cmd *exec.Cmd) (*trace.Report, error) {
	text, err := os.ReadFile(cmd.Path)
	if err != nil {
		return nil, err
	}
	r.runs++
	p := &process{Cmd: cmd, text: string(text), stdout: "sum 42\n", download: "the results", ms: map[string]float64{"k": 1}}
	r.behave(p)
	if p.script != "" {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", p.script}, cmd.Args...)
		if err := tracer.Start(cmd); err != nil {
			return nil, err
		}
		_ = cmd.Wait()
		p.status = cmd.ProcessState.ExitCode()
	}
	piece := trace.Piece{Path: filepath.Join(tracer.Dir, "results"), Bytes: int64(len(p.download)), Computed: true}
	require.NoError(r.t, os.WriteFile(piece.Path, []byte(p.download), 0o666))
	p.results.Pieces = []trace.Piece{piece}
	if p.upload != "" {
		upload := trace.Piece{Path: filepath.Join(tracer.Dir, "upload"), Bytes: int64(len(p.upload))}
		require.NoError(r.t, os.WriteFile(upload.Path, []byte(p.upload), 0o666))
		p.results.Uploads = map[string][]trace.Piece{"box": {upload}}
	}
	run := &trace.Report{ExitStatus: p.status, Signal: p.signal, WallNS: 10e6, Devices: []string{"a fake GPU"}, Results: p.results}
	if p.findings != nil {
		run.Symbols = []trace.Symbol{{Copies: minCopies}}
	}
	if !tracer.KeepResults {
		run.Findings = p.findings
	}
	for _, name := range []string{"k", "other"} {
		if p.ms[name] > 0 {
			run.Kernels = append(run.Kernels, trace.Kernel{Name: name, Launches: 10, DeviceNS: int64(1e6 * p.ms[name] * (1 + 0.01*r.random.NormFloat64()))})
		}
	}
	_, err = cmd.Stdout.Write([]byte(p.stdout))
	return run, err
}

// try runs tune, and requires that it leaves the user's files as they were and none of its own.
func (r *rig) try(ctx context.Context) (*Report, error) {
	before, scratch := r.snapshot(), r.t.TempDir()
	r.t.Setenv("TMPDIR", scratch)
	report, err := Run(ctx, r.Config)
	require.Equal(r.t, before, r.snapshot())
	left, _ := os.ReadDir(scratch)
	require.Empty(r.t, left)
	return report, err
}

func (r *rig) run() *Report {
	r.t.Helper()
	report, err := r.try(r.t.Context())
	if p, ok := errors.AsType[*Problem](err); ok {
		r.t.Log(p.Log)
	}
	require.NoError(r.t, err)
	return report
}

func (r *rig) snapshot() map[string]string {
	return testenv.Snapshot(r.t, filepath.Join(r.Dir, r.Root))
}

func advice(r *Report) map[string]Advice {
	all := map[string]Advice{}
	for _, s := range r.Symbols {
		all[s.Name] = s.Advice
	}
	return all
}
