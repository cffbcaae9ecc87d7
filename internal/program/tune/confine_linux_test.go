package tune

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// vandal writes shell commands that change the files of one tree.
type vandal struct {
	*rand.Rand
	top string
}

func (v vandal) pick(items ...string) string { return items[v.IntN(len(items))] }

// path names a file or a folder, which may not exist, from the project at top/app.
func (v vandal) path() string {
	folder := v.pick("data", "../app/data", "../results", "to-data", "to-results", "up/results", "up/app/data",
		v.top+"/app/data", v.top+"/results", v.top+"/alias/data", v.top+"/app/to-results", "$RESULTS", "$(cat config)", "/proc/self/cwd/../results")
	return v.pick(folder, folder+"/a", folder+"/a", folder+"/sub", folder+"/sub/b", folder+"/new", "to-file", "hard-link")
}

func (v vandal) script() string {
	var script strings.Builder
	for range 8 {
		command := v.pick("echo wrong >A", "echo wrong >>A", "truncate -s 1 A", "rm -rf A", "rm -rf A/*", "mv A B", "cp -r A B", "ln -f A B && echo wrong >B",
			"ln -sf A B && echo wrong >B", "mkdir -p A/made", "chmod -R 700 A", "touch A", "sed -i s/e/o/ A", "dd if=/dev/zero of=A count=1 conv=notrunc")
		fmt.Fprintf(&script, "(%s) 2>/dev/null\n", strings.NewReplacer("A", v.path(), "B", v.path()).Replace(command))
	}
	return script.String() + "true"
}

func vandalisedRig(t *testing.T, seed uint64) (r *rig, top string) {
	r = newRig(t, "", nil)
	top = r.Dir
	for _, name := range []string{"app/data/a", "app/data/sub/b", "results/a", "results/sub/b"} {
		r.write(name, "the user's "+name)
	}
	r.write("app/main.cu", "__constant__ int one[1];")
	r.Symbols = []string{"one"}
	r.write("app/config", top+"/app/data")
	for name, target := range map[string]string{"app/to-data": top + "/app/data", "app/to-results": "../results", "app/up": "..",
		"app/to-file": top + "/results/a", "alias": "app"} {
		require.NoError(t, os.Symlink(target, filepath.Join(top, name)))
	}
	require.NoError(t, os.Link(filepath.Join(top, "results/a"), filepath.Join(top, "app/hard-link")))
	t.Setenv("RESULTS", top+"/results")

	v := vandal{rand.New(rand.NewPCG(seed, 24)), top}
	r.Dir, r.Root = filepath.Join(top, "app"), v.pick("", "", "..")
	r.Build += "\n" + v.script()
	r.Check = v.script()
	r.behave = func(p *process) { p.script = v.script() }
	return r, top
}

func TestNoBuildOrRunChangesTheUsersFiles(t *testing.T) {
	blocked := 0
	for seed := range uint64(6) {
		r, top := vandalisedRig(t, seed)
		before := testenv.Snapshot(t, top)
		report := r.run()
		require.Equal(t, before, testenv.Snapshot(t, top), "seed %d", seed)
		assert.Equal(t, Measured, report.Variants[0].Status, "seed %d: %s", seed, report.Variants[0].Log)
		blocked += len(report.Blocked)
	}
	assert.NotZero(t, blocked)
}

func TestWithNoSandboxTheSameProgramsDoChangeThem(t *testing.T) {
	r, top := vandalisedRig(t, 0)
	before := testenv.Snapshot(t, top)
	r.NoSandbox = true
	_, err := Run(t.Context(), r.Config)
	require.NoError(t, err)
	assert.NotEqual(t, before, testenv.Snapshot(t, top))
}

func TestTheSandboxNeedsNoPrivileges(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests already run without them")
	}
	newRig(t, "", nil) // it skips where there is no sandbox
	const nobody = 65534
	home, err := os.MkdirTemp("", "gpubench-nobody-") //nolint:usetesting // another user must be able to enter it
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	binary, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(home, "test"), binary, 0o755))
	require.NoError(t, os.Chown(home, nobody, nobody))

	cmd := exec.CommandContext(t.Context(), "./test", "-test.v", "-test.run", "NoBuildOrRunChanges|EachRunStarts")
	cmd.Dir, cmd.Env = home, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + home, "GPUBENCH_REQUIRE_TOOLS=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", said)
	assert.Equal(t, 2, strings.Count(string(said), "--- PASS"), "%s", said)
}
