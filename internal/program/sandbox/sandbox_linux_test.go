//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"gpubench/internal/testing/testenv"
)

// folders returns an empty folder for a command, and one with files of the user's.
func folders(t *testing.T) (own, users string) {
	if err := Available(); err != nil {
		testenv.Missing(t, "Landlock and seccomp")
	}
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	own, users = filepath.Join(top, "own"), filepath.Join(top, "users")
	require.NoError(t, os.Mkdir(own, 0o777))
	require.NoError(t, os.MkdirAll(filepath.Join(users, "empty"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(users, "file"), []byte("kept"), 0o644))
	require.NoError(t, os.Symlink(filepath.Join(users, "file"), filepath.Join(own, "link")))
	return own, users
}

func confined(t *testing.T, dir, script string) (said string, blocked []string, err error) {
	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	box, err := Start(cmd, dir)
	require.NoError(t, err)
	err = cmd.Wait()
	return out.String(), box.Close(), err
}

func TestAChangeOutsideIsRefusedByItsPath(t *testing.T) {
	own, users := folders(t)
	before := testenv.Snapshot(t, users)
	for script, name := range map[string]string{
		"echo x >link":                    "file",
		"echo x >>../users/file":          "file",
		"echo x >/proc/self/cwd/link":     "file",
		"cd ../users; echo x >new":        "new",
		"truncate -s 0 link":              "file",
		"rm ../users/file":                "file",
		"rmdir ../users/empty":            "empty",
		"mkdir -p ../users/empty/a/b":     "empty/a",
		"mv ../users/file .":              "file",
		"echo x >a; mv a ../users/file":   "file",
		"ln ../users/file hard":           "file",
		"ln -s x ../users/new":            "new",
		"mkfifo ../users/new":             "new",
		"chmod 0 link":                    "file",
		"touch -c -d 2001-01-01 link":     "file",
		"chmod 0 /dev/stdin <link":        "file",
		"sh -c 'echo x >link' & wait $!":  "file",
		"env -i /bin/sh -c 'echo >link'":  "file",
		"chown $(id -u) ../users/empty/.": "empty",
	} {
		said, blocked, err := confined(t, own, script)
		assert.Error(t, err, script)
		assert.Equal(t, []string{filepath.Join(users, name)}, blocked, "%s\n%s", script, said)
	}
	assert.Equal(t, before, testenv.Snapshot(t, users))
}

func TestOrdinaryWorkIsNotHindered(t *testing.T) {
	own, _ := folders(t)
	shared := fmt.Sprintf("%s/gpubench-test-%d", sharedMemory, os.Getpid())
	said, blocked, err := confined(t, own, `
		mkdir -p "$PWD/a/b"; cat link >a/b/copy; chmod +x a/b/copy; touch a/b/copy; ln a/b/copy a/b/hard; mv a/b a/c
		rm -f ../users/absent; touch -h link; rm link
		echo x >/dev/null; echo name >/proc/self/comm; echo x >`+shared+`; echo y >>`+shared+`
		cat a/c/hard >/dev/stdout`)
	assert.NoError(t, err)
	assert.Equal(t, "kept", said)
	assert.Empty(t, blocked)
	assert.NoFileExists(t, shared)
}

func TestAnInheritedDescriptorIsClosed(t *testing.T) {
	own, users := folders(t)
	before := testenv.Snapshot(t, users)
	fd, err := unix.Open(filepath.Join(users, "file"), unix.O_WRONLY, 0)
	require.NoError(t, err)
	_, _, err = confined(t, own, fmt.Sprintf("%s -c 'echo x >&%d'", testenv.Program(t, "bash"), fd))
	assert.Error(t, err)
	assert.NoError(t, unix.Close(fd))
	assert.Equal(t, before, testenv.Snapshot(t, users))
}

func TestTmpfileWorks(t *testing.T) {
	own, _ := folders(t)
	const program = `#include <stdio.h>
		int main(void) { FILE *f = tmpfile(); fputc('x', f); rewind(f); putchar(fgetc(f)); }`
	require.NoError(t, os.WriteFile(filepath.Join(own, "a.c"), []byte(program), 0o666))
	said, blocked, err := confined(t, own, "TMPDIR=$PWD "+testenv.Program(t, "cc", "gcc")+" a.c; ./a.out")
	assert.NoError(t, err)
	assert.Equal(t, "x", said)
	assert.Empty(t, blocked)
}

func TestSharedMemoryThatWasThereIsNotTheCommands(t *testing.T) {
	own, _ := folders(t)
	file, err := os.CreateTemp(sharedMemory, "gpubench-test-")
	require.NoError(t, err)
	require.NoError(t, file.Close())
	_, blocked, err := confined(t, own, "rm "+file.Name())
	assert.Error(t, err)
	assert.Equal(t, []string{file.Name()}, blocked)
	assert.NoError(t, os.Remove(file.Name()))
}

func TestLandlockHoldsWithoutTheSupervisor(t *testing.T) {
	own, users := folders(t)
	before, ended := testenv.Snapshot(t, users), make(chan error)
	go func() {
		runtime.LockOSThread()
		if err := restrictThread(own); err != nil {
			ended <- err
			return
		}
		ended <- exec.Command("sh", "-c", `cd "$0"; echo x >link; rm -r ../users; mv ../users .; echo x >../users/new; : >made`, own).Run()
	}()
	require.NoError(t, <-ended)
	assert.FileExists(t, filepath.Join(own, "made"))
	assert.Equal(t, before, testenv.Snapshot(t, users))
}

func TestTheCallerStaysFree(t *testing.T) {
	own, users := folders(t)
	for i := range 20 {
		_, _, err := confined(t, own, "true")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(users, fmt.Sprint(i)), nil, 0o666))
	}
}
