package tune

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gpubench/internal/parallel"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/tune/results"
	"gpubench/internal/program/tune/scratch"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/units"
)

// builder makes the program from a copy of its source.
type builder interface {
	// sources reads the files that may declare the program's symbols.
	sources(ctx context.Context) ([]source.File, error)
	// make builds in b.home with b's changes and flags, and sets b.site and
	// b.argv. It returns the files that may hold device code.
	make(ctx context.Context, b *build) ([]string, error)
	// jobs is how many builds can run side by side, and firstBatch how many take little longer than one.
	jobs() int
	firstBatch() int
	// install puts b's program in its site, for one run.
	install(b *build) error
	// describe names what builds the original and what runs, with no argument that may be a secret.
	describe() (build, program string)
}

// trial is an edit of one candidate.
type trial struct {
	*candidate
	to    Edit
	steps []source.Edit
}

// build is the original or a variant.
type build struct {
	name string
	// home is the only folder that its build can write.
	home   string
	trials []trial
	flags  []string
	// affected has the changes, and the files that include them.
	changes, affected []source.Change

	// argv runs in site.
	site *site
	argv []string
	// overlay has its files, if it was built on top of the original's.
	overlay *scratch.Overlay
	// binaries are the files that hold its code.
	binaries []string
	code     *inspect.Report
	// doubt says why no result could show it to be safe, and blocked what it was kept from changing.
	doubt       string
	blocked     []string
	blockedLock sync.Mutex

	// status is empty until it fails or is judged.
	status       Status
	problem, log string

	pairs    []pair
	outcomes []results.Outcome
	total    Effect
	kernels  []KernelEffect
	// program is the effect on the time after CUDA's start-up, if that was seen.
	program *Effect
	// worthwhile says that it saves enough to be advised, and outrun that it was timed no further, since it had lost.
	worthwhile, outrun bool
}

// Problem is an error with what a compiler or a program printed. Text may be
// saved, so it quotes nothing of the user's. Log is for the terminal alone.
type Problem struct {
	Text, Log string
}

func (p *Problem) Error() string { return p.Text }

func (b *build) err() error { return &Problem{b.name + " " + b.problem, b.log} }

// drop ends a build's part in the measurement. The error's text follows its name.
func (b *build) drop(err error) {
	b.status, b.problem = Failed, err.Error()
	if isRefusal(err) {
		b.status = Refused
	}
	if p, ok := errors.AsType[*Problem](err); ok {
		b.log = p.Log
	}
}

func (t *tuner) newBuild(name string) *build {
	t.builds++
	return &build{name: name, home: filepath.Join(t.work, strconv.Itoa(t.builds))}
}

// compileAll builds side by side. Nothing is timed meanwhile.
func (t *tuner) compileAll(ctx context.Context, builds []*build) {
	t.say("Building %s", units.Count(len(builds), "variant"))
	limit := (time.Minute + 20*t.buildTime).Round(time.Second)
	// A build's failure is its own, and stops no other.
	_ = parallel.Loop{Goroutines: t.builder.jobs()}.Run(len(builds), func(i int) error {
		b := builds[i]
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		t.compile(limited, b)
		switch {
		case b.status == "":
		case ctx.Err() != nil:
			b.status, b.problem, b.log = Unfinished, "", ""
		case limited.Err() != nil:
			b.problem = fmt.Sprintf("was still building after %s", limit)
		}
		return nil
	})
}

func (t *tuner) compile(ctx context.Context, b *build) {
	var err error
	switch {
	case b == t.original:
		err = t.makeAndInspect(ctx, b, true)
	case len(b.trials) > 0:
		err = t.makeEdited(ctx, b)
	default:
		b.binaries, err = t.builder.make(ctx, b)
	}
	if err != nil {
		b.drop(err)
	}
}

// needsCode reports whether a build must be disassembled: to see that a table which is now constant is not
// written, or where the address of one that may be staged goes, which the code shows only in global memory.
func (t trial) needsCode() bool {
	return t.to == ToConstant || t.to == ToGlobal && t.bound && t.buildOf(ToShared) != nil
}

func (t *tuner) makeEdited(ctx context.Context, b *build) error {
	if err := t.makeAndInspect(ctx, b, slices.ContainsFunc(b.trials, trial.needsCode)); err != nil {
		return err
	}
	if err := b.confirmMoves(); err != nil {
		return err
	}
	return t.checkWrites(b)
}

// makeAndInspect builds, and joins the device code of those of the build's files that have any.
func (t *tuner) makeAndInspect(ctx context.Context, b *build, readCode bool) error {
	made, err := t.builder.make(ctx, b)
	if err != nil {
		return err
	}
	all := &inspect.Report{Variables: map[string]inspect.Variable{}}
	last := &Problem{"makes no executable or library in its copy", blockedLines(b.blocked)}
	for _, path := range made {
		code, err := t.Tools.Inspect(ctx, []string{path}, inspect.Options{Arch: t.capabilities[0], FindWrites: readCode, SkipCode: !readCode})
		if err != nil {
			last = &Problem{"cannot be inspected", inUsersPaths(err.Error(), b.home)}
			continue
		}
		b.binaries = append(b.binaries, path)
		all.Modules, all.Symbols = append(all.Modules, code.Modules...), append(all.Symbols, code.Symbols...)
		all.Reads, all.Findings = append(all.Reads, code.Reads...), append(all.Findings, code.Findings...)
		all.Digests = append(all.Digests, code.Digests...)
		all.Writes.Add(code.Writes)
		for name, v := range code.Variables {
			all.Variables[name] = all.Variables[name].Join(v)
		}
	}
	if len(b.binaries) == 0 {
		return last
	}
	b.code = all
	return nil
}

// confirmMoves looks for each symbol where it was. It need not be in the other
// memory: the compiler drops a static table whose values it has folded in.
func (b *build) confirmMoves() error {
	for _, trial := range b.trials {
		c := trial.candidate
		if trial.to.moves() && slices.ContainsFunc(b.code.Symbols, func(s inspect.Symbol) bool { return s.Space == c.Space && slices.Contains(c.compiled, s.Name) }) {
			return fmt.Errorf("still has %s in %s memory: the build did not compile the edited copy of %s, or the symbol is declared elsewhere too",
				c.label(), c.Space, filepath.Base(c.Path))
		}
		if len(b.trials) == 1 && trial.to == ToConstant {
			c.learnReads(b.code)
		}
	}
	return nil
}

// runCompiler runs b's build.
func runCompiler(cmd *command, b *build) error {
	var said strings.Builder
	cmd.Stdout, cmd.Stderr = &said, &said
	err := cmd.run()
	b.noteBlocked(cmd)
	if err != nil {
		return cmd.problem(fmt.Sprintf("does not build (%v)", err), said.String())
	}
	return nil
}

// excerpt returns the lines of a log around its first error, or else its last lines.
func excerpt(log string) string {
	const maxShown = 15
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	start := max(0, len(lines)-maxShown)
	if i := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "error") && !strings.Contains(line, "-Werror") || strings.Contains(line, "Error")
	}); i >= 0 {
		start = min(start, max(0, i-2))
	}
	return strings.Join(lines[start:min(len(lines), start+maxShown)], "\n")
}
