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

func TestNoNameOfTheFolderLeadsOutOfTheCopy(t *testing.T) {
	home := t.TempDir()
	alias := filepath.Join(home, "my alias")
	var libraries string
	r := newRig(t, oneTable, func(p *process) {
		p.scale("lut", "k", 0.5)
		require.NoError(t, os.WriteFile(strings.TrimPrefix(p.Args[1], "--to="), []byte("7"), 0o666))
		for _, entry := range p.Env {
			if value, ok := strings.CutPrefix(entry, "PLUGINS="); ok {
				libraries = strings.Replace(value, p.Dir, "COPY", 1)
			}
		}
	})
	require.NoError(t, os.Symlink(r.Dir, alias))
	t.Setenv("HOME", home)
	t.Setenv("PROJECT", r.Dir)
	t.Setenv("PLUGINS", home+":"+r.Dir+"/lib")
	r.Build += ` && touch '` + alias + `/a' ~/my\ alias/b "$HOME/my alias/c" "$PROJECT/d" && ls a b c d`
	r.Args, r.Outputs = []string{"./app", "--to=" + alias + "/out"}, []string{alias + "/out"}
	assert.Equal(t, "lut to global", r.run().Recommended)
	assert.Equal(t, home+":COPY/lib", libraries, "a variant must not load the user's build of a library")
}

func TestNothingIsWrittenThroughALinkOutOfTheFolder(t *testing.T) {
	scratch := newRig(t, "", nil)
	scratch.write("objects/main.o", "the user's")
	scratch.write("result", "the user's")
	before := scratch.snapshot()
	r := newRig(t, oneTable, func(p *process) {
		p.scale("lut", "k", 0.5)
		require.NoError(t, os.WriteFile(filepath.Join(p.Dir, "result"), nil, 0o666))
	})
	for _, name := range []string{"objects", "result"} {
		require.NoError(t, os.Symlink(filepath.Join(scratch.Dir, name), filepath.Join(r.Dir, name)))
	}
	require.NoError(t, os.Symlink("..", filepath.Join(r.Dir, "up")))
	r.Build = "grep -q user objects/main.o && cp main.cu objects/main.o && cp objects/main.o app && chmod +x app"
	assert.Equal(t, "lut to global", r.run().Recommended)
	assert.Equal(t, before, scratch.snapshot())
}

func TestALargeFileThatTheOriginalWritesIsKeptFromTheVariants(t *testing.T) {
	var writers []bool
	var r *rig
	r = newRig(t, oneTable, func(p *process) {
		path, err := filepath.EvalSymlinks(filepath.Join(p.Dir, "volume"))
		require.NoError(t, err)
		if within(r.Dir, path) {
			writers = append(writers, p.global("lut"))
			require.NoError(t, os.WriteFile(path, []byte("right"), 0o666))
		}
	})
	r.write("volume", "")
	require.NoError(t, os.Truncate(filepath.Join(r.Dir, "volume"), largestCopied+1))
	report, err := Run(t.Context(), r.Config)
	require.NoError(t, err)
	assert.Equal(t, []bool{false}, writers)
	assert.Contains(t, strings.Join(report.Notes, " "), "volume")
}

func TestThePatchEditsTheFileBehindALink(t *testing.T) {
	patch := testenv.Program(t, "patch")
	r := newRig(t, "", nil)
	r.write("common/table.h", oneTable)
	r.write("app/main.cu", "")
	dir, err := physical(filepath.Join(r.Dir, "app"))
	require.NoError(t, err)
	b := &build{}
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
