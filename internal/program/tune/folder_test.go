package tune

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/tune/source"
	"gpubench/internal/testing/testenv"
)

func TestTheFoldersNamesLeadIntoTheCopy(t *testing.T) {
	home := t.TempDir()
	alias := filepath.Join(home, "my alias")
	var libraries string
	r := newRig(t, oneTable, func(p *process) {
		p.scale("lut", "k", 0.5)
		p.script = `echo 7 >"${1#--to=}"`
		for _, entry := range p.Env {
			if value, ok := strings.CutPrefix(entry, "PLUGINS="); ok {
				libraries = strings.Replace(value, p.Dir, "COPY", 1)
			}
		}
	})
	require.NoError(t, os.Symlink(r.Dir, alias))
	t.Setenv("PROJECT", r.Dir)
	t.Setenv("PLUGINS", home+":"+r.Dir+"/lib:"+r.Dir+"-other")
	r.Build += ` && touch '` + alias + `/a' "$PROJECT/b" && ls a b`
	r.Args, r.Outputs = []string{"./app", "--to=" + alias + "/out"}, []string{alias + "/out"}
	other := r.Dir + "-other"
	t.Chdir(alias)
	r.Dir = "."
	assert.Equal(t, "lut to global", r.run().Recommended)
	assert.Equal(t, home+":COPY/lib:"+other, libraries, "a variant must not load the user's build of a library")
}

func TestEachRunStartsFromTheSameFiles(t *testing.T) {
	r := newRig(t, oneTable, func(p *process) {
		p.scale("lut", "k", 0.5)
		p.script = `set -e; test "$(cat results/old made link)" = usersbuiltusers; test ! -e new
			rm -r results link; echo >>made; mkdir -p new/a; chmod 0 new; ln -s .. results`
	})
	r.write("results/old", "users")
	require.NoError(t, os.Symlink("results/old", filepath.Join(r.Dir, "link")))
	r.Build += " && printf built >made"
	report := r.run()
	assert.Zero(t, report.Original.ExitStatus)
	assert.Equal(t, "lut to global", report.Recommended)
}

// outside moves the project into a folder "app", beside a folder "results" of the user's, which it returns.
func (r *rig) outside() string {
	r.write("app/main.cu", oneTable)
	r.write("results/out.txt", "the user's")
	r.Dir = filepath.Join(r.Dir, "app")
	return filepath.Join(filepath.Dir(r.Dir), "results")
}

func TestABlockedWriteIsToldWithItsPath(t *testing.T) {
	script := `echo wrong >"$1"`
	r := newRig(t, "", func(p *process) { p.script = script })
	out := filepath.Join(r.outside(), "out.txt")
	r.Args = []string{"./app", "../results/out.txt"}
	_, err := r.try(t.Context())
	var problem *Problem
	require.ErrorAs(t, err, &problem)
	assert.Contains(t, problem.Text, "kept from changing files outside its copy")
	assert.Contains(t, problem.Log, "Blocked: "+out)

	script += " 2>/dev/null; true"
	assert.Contains(t, r.run().Document().String(), "Blocked: "+out)

	r.Build += " && cp app " + out
	_, err = r.try(t.Context())
	require.ErrorAs(t, err, &problem)
	assert.Contains(t, problem.Log, "Blocked: "+out)
}

func TestANamedOutputIsWrittenInTheCopyWhereverItIs(t *testing.T) {
	r := newRig(t, "", func(p *process) { p.script, p.download = `cat ../results/in.txt >"$1"`, "" })
	r.write("results/in.txt", "a result")
	results := r.outside()
	require.NoError(t, os.Symlink(results, filepath.Join(r.Dir, "linked")))
	before := testenv.Snapshot(t, results)
	for _, name := range []string{"../results/out.txt", results + "/out.txt", "linked/out.txt"} {
		r.Args, r.Outputs = []string{"./app", name}, []string{name}
		report := r.run()
		assert.Equal(t, Measured, report.Variants[0].Status, name)
		assert.Empty(t, report.Blocked)
	}
	assert.Equal(t, before, testenv.Snapshot(t, results))
}

func TestASymbolOfAnotherProgramIsLeftAlone(t *testing.T) {
	r := newRig(t, oneTable, func(p *process) { p.scale("lut", "k", 0.5) })
	r.write("other/main.cu", "\n"+oneTable)
	r.write("other/table.h", "extern "+oneTable)
	report := r.run()
	assert.Equal(t, "main.cu:1", report.Symbols[0].Place)
	assert.Contains(t, report.Patch(), "a/main.cu")
	assert.NotContains(t, report.Patch(), "other")
}

func TestThePatchEditsTheFileBehindALink(t *testing.T) {
	patch := testenv.Program(t, "patch")
	r := newRig(t, "", nil)
	r.write("common/table.h", oneTable)
	r.write("app/main.cu", "")
	dir, err := physical(filepath.Join(r.Dir, "app"))
	require.NoError(t, err)
	b := &build{status: Measured}
	for _, name := range []string{"a.h", "b.h"} {
		require.NoError(t, os.Symlink("../common/table.h", filepath.Join(dir, name)))
		b.changes = append(b.changes, source.Change{Path: filepath.Join(dir, name), Before: oneTable, After: "moved\n"})
	}
	base := (&tuner{Config: Config{Dir: dir}, variants: []*build{b}}).patchBase()
	cmd := exec.Command(patch, "-p1", "-d", base)
	cmd.Stdin = strings.NewReader(b.variant(base).Patch)
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", said)
	got, err := os.ReadFile(filepath.Join(dir, "a.h"))
	require.NoError(t, err)
	assert.Equal(t, "moved\n", string(got))
}
