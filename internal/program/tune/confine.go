package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gpubench/internal/measure/worker"
	"gpubench/internal/program/sandbox"
	"gpubench/internal/program/tune/scratch"
)

// command is a compiler, a program or a check. It can change files only below
// its home, and the end of its context kills it with all that it started.
type command struct {
	*exec.Cmd
	home       string
	unconfined bool
	box        *sandbox.Box
	// blocked lists the paths that it was kept from changing.
	blocked []string
}

// command returns a command that runs in dir.
func (t *tuner) command(ctx context.Context, home, dir string, environ []string, argv ...string) *command {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.SysProcAttr = worker.OwnGroup()
	cmd.Cancel = func() error {
		worker.Kill(cmd.Process)
		return nil
	}
	// Every build gets the same __DATE__ and __TIME__, unless environ sets them.
	cmd.Env = slices.Concat([]string{fmt.Sprint("SOURCE_DATE_EPOCH=", t.started.Unix())}, environ, []string{
		"PWD=" + dir,
		"TMPDIR=" + filepath.Join(home, "tmp"),
		"XDG_CACHE_HOME=" + filepath.Join(home, "cache"),
		"CUDA_CACHE_PATH=" + filepath.Join(home, "cache", "cuda"),
		// A compiler cache does not see NVCC_APPEND_FLAGS, and would take a variant for the original.
		"CCACHE_DISABLE=1",
		// The user's sccache server is outside the sandbox, so each build starts an empty one.
		"SCCACHE_SERVER_UDS=" + filepath.Join(home, "sccache"),
		"SCCACHE_DIR=" + filepath.Join(home, "cache", "sccache"),
		"SCCACHE_IDLE_TIMEOUT=60",
	})
	return &command{Cmd: cmd, home: home, unconfined: t.NoSandbox}
}

// commandIn returns a command that runs in a copy of the current folder. Its environment
// leads there too: LD_LIBRARY_PATH could give every variant the user's own build.
func (t *tuner) commandIn(ctx context.Context, s *site, argv ...string) *command {
	return t.command(ctx, s.home, s.Path(t.Dir), s.translateAll(os.Environ()), argv...)
}

// start stands in for the method of exec.Cmd. Once the command has been waited for, end must follow.
func (c *command) start(cmd *exec.Cmd) (err error) {
	if err := os.MkdirAll(filepath.Join(c.home, "tmp"), 0o700); err != nil {
		return err
	}
	if c.unconfined {
		return cmd.Start()
	}
	c.box, err = sandbox.Start(cmd, c.home)
	return err
}

func (c *command) end() {
	if c.Process != nil {
		worker.Kill(c.Process) // what it left running would disturb the next run's time
	}
	if c.box != nil {
		c.blocked = c.box.Close()
	}
}

func (c *command) run() error {
	if err := c.start(c.Cmd); err != nil {
		return err
	}
	defer c.end()
	if err := c.Wait(); !errors.Is(err, exec.ErrWaitDelay) { // a build may leave a server behind
		return err
	}
	return nil
}

// problem words the command's failure, with what it said and what it was kept from doing.
func (c *command) problem(text, said string) *Problem {
	p := &Problem{text, excerpt(inUsersPaths(said, c.home))}
	if len(c.blocked) > 0 {
		p.Text += ", after it was kept from changing files outside its copy (" + blockedRemedy + ")"
		p.Log = strings.TrimSpace(p.Log + "\n" + blockedLines(c.blocked))
	}
	return p
}

func blockedLines(paths []string) string {
	var lines strings.Builder
	for _, path := range paths {
		lines.WriteString("Blocked: " + path + "\n")
	}
	return lines.String()
}

func (b *build) noteBlocked(c *command) {
	b.blockedLock.Lock()
	defer b.blockedLock.Unlock()
	b.blocked = slices.Compact(slices.Sorted(slices.Values(append(b.blocked, c.blocked...))))
}

const blockedRemedy = "name a result file with --output, or give --root a folder that holds what it writes"

// site is a copy of the user's folder, inside a home of its own.
type site struct {
	*scratch.Copy
	home string
}

// filesIn is the folder of a home that stands for "/".
func filesIn(home string) string { return filepath.Join(home, "files") }

func inUsersPaths(text, home string) string { return strings.ReplaceAll(text, filesIn(home), "") }

func (t *tuner) newSite(ctx context.Context, home string) (*site, error) {
	copied, err := t.listing.Copy(ctx, filesIn(home))
	if err != nil {
		return nil, fmt.Errorf("cannot be copied: %w", err)
	}
	t.sitesLock.Lock()
	defer t.sitesLock.Unlock()
	t.sites = append(t.sites, copied)
	return &site{copied, home}, nil
}

func (s *site) translateAll(words []string) []string {
	translated := make([]string, len(words))
	for i, word := range words {
		translated[i] = s.Translate(word)
	}
	return translated
}
