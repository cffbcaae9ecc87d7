package tune

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/program/inspect"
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

func newRig(t *testing.T, text string, behave func(p *process)) *rig {
	testenv.Program(t, "sh")
	r := &rig{t: t, behave: behave, random: rand.New(rand.NewPCG(1, 2))}
	r.Config = Config{Dir: t.TempDir(), Build: `{ cat main.cu; echo "$NVCC_APPEND_FLAGS"; } >app && chmod +x app`, Args: []string{"./app"},
		Tools: Tools{Capabilities: func(context.Context) ([]int, error) { return []int{90}, nil }, Inspect: fakeInspect, Trace: r.trace}}
	r.write("main.cu", text)
	return r
}

func (r *rig) write(name, text string) {
	path := filepath.Join(r.Dir, name)
	require.NoError(r.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

// fakeDeclaration is "__constant__ int name[N];", in which a name that starts with "lut" is read per thread.
var fakeDeclaration = regexp.MustCompile(`__(constant|device)__ int (\w+)\[(\d+)\]`)

func declared(text string) *inspect.Report {
	code := &inspect.Report{}
	for _, m := range fakeDeclaration.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(m[3])
		s := inspect.Symbol{Name: m[2], Space: inspect.Global, Bytes: 4 * count}
		if m[1] == "constant" {
			read := inspect.Read{Kernel: "k", Symbol: s.Name, Kind: inspect.Fixed}
			if strings.HasPrefix(s.Name, "lut") {
				read.Kind = inspect.PerThread
			}
			s.Space, code.Reads = inspect.Constant, append(code.Reads, read)
		}
		code.Symbols = append(code.Symbols, s)
	}
	return code
}

func fakeInspect(_ context.Context, path string, _ int) (*inspect.Report, error) {
	text, err := os.ReadFile(path)
	return declared(string(text)), err
}

func (r *rig) trace(cmd *exec.Cmd) (*trace.Report, error) {
	text, err := os.ReadFile(cmd.Path)
	if err != nil {
		return nil, err
	}
	r.runs++
	p := &process{Cmd: cmd, text: string(text), stdout: "sum 42\n", ms: map[string]float64{"k": 1}}
	r.behave(p)
	run := &trace.Report{ExitStatus: p.status, Signal: p.signal, WallNS: 10e6, Devices: []string{"a fake GPU"}}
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
	files := map[string]string{}
	require.NoError(r.t, filepath.Walk(filepath.Join(r.Dir, r.Root), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			text, _ := os.ReadFile(path) // a folder has none
			files[path] = info.ModTime().String() + string(text)
		}
		return err
	}))
	return files
}

func advice(r *Report) map[string]Advice {
	all := map[string]Advice{}
	for _, s := range r.Symbols {
		all[s.Name] = s.Advice
	}
	return all
}
