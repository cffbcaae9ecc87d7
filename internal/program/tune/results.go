package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gpubench/internal/program/tune/output"
)

// results holds the distinct contents that a build's runs gave: for standard
// output, and then for each of Config.Outputs.
type results [][]output.Content

func (t *tuner) resultNames() []string { return append([]string{"standard output"}, t.Outputs...) }

func (t *tuner) outputPath(b *build, name string) string {
	return t.textInCopy(b.runDir, t.path(name))
}

// clearOutputs removes the output files from the copy, so that none is left
// from an earlier run. One outside the copy stays, and its time is returned.
func (t *tuner) clearOutputs(b *build) []time.Time {
	stamps := make([]time.Time, len(t.Outputs))
	for i, name := range t.Outputs {
		path := t.outputPath(b, name)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && within(t.work, dir) {
			_ = os.Remove(path) // one that stays has its time taken
		}
		if info, err := os.Stat(path); err == nil {
			stamps[i] = info.ModTime()
		}
	}
	return stamps
}

// keepResults takes in what the run that just ended gave, or has it checked.
func (t *tuner) keepResults(ctx context.Context, b *build, stamps []time.Time) error {
	paths := []string{filepath.Join(t.work, "stdout")}
	for i, name := range t.Outputs {
		path := t.outputPath(b, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.ModTime().Equal(stamps[i]) {
			return refusal{fmt.Errorf("does not write the file %s", name)}
		}
		paths = append(paths, path)
	}
	if t.Check != "" {
		return t.check(ctx, b, paths)
	}
	if b.results == nil {
		b.results = make(results, len(paths))
	}
	for i, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		content, err := output.Read(file, b.dir)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		b.results[i] = output.Distinct(b.results[i], content)
	}
	return nil
}

// check runs the user's command where the program ran, with the program's
// output as its input. GPUBENCH_ORIGINAL is a folder with the original's results.
func (t *tuner) check(ctx context.Context, b *build, paths []string) error {
	saved := filepath.Join(t.work, "original")
	for i, name := range append([]string{"stdout"}, t.Outputs...) {
		if t.baseline.first != nil {
			break
		}
		if !filepath.IsLocal(name) {
			name = filepath.Base(name)
		}
		info, err := os.Stat(paths[i])
		if to := filepath.Join(saved, name); err == nil && !exists(to) {
			err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), copyFile(paths[i], to, info))
		}
		if err != nil {
			return err
		}
	}
	stdout, err := os.Open(paths[0])
	if err != nil {
		return err
	}
	var said tail
	cmd := t.commandIn(ctx, b.runDir, "sh", "-c", t.textInCopy(b.runDir, t.Check))
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = stdout, &said, &said, append(cmd.Env, "GPUBENCH_ORIGINAL="+saved)
	if err := errors.Join(cmd.Run(), stdout.Close()); err != nil {
		return refusal{&Problem{fmt.Sprintf("fails the check (%v)", err), excerpt(string(said))}}
	}
	return nil
}

// differs says how b's results depart from the original's, if they do.
func (t *tuner) differs(b *build) error {
	for i, contents := range b.results {
		model := output.Learn(t.original.results[i])
		for _, content := range contents {
			if how := model.Differs(content); how != "" {
				return fmt.Errorf("gives another result in %s: %s", t.resultNames()[i], how)
			}
		}
	}
	return nil
}

// compared words what the variants' results were held to.
func (t *tuner) compared() (text string, verified bool) {
	if t.Check != "" {
		return "Results were judged by the exit status and the checking command.", true
	}
	var seen, unseen []string
	for i, contents := range t.original.results {
		if text, telling := output.Learn(contents).Coverage(t.resultNames()[i]); telling {
			seen = append(seen, text)
		} else {
			unseen = append(unseen, text)
		}
	}
	if len(seen) == 0 {
		return "No result could be compared, only the exit status: " + strings.Join(unseen, "; ") +
			". A wrong variant would pass: name result files with --output, or give --check.", false
	}
	text = "Compared with the original's: the exit status and " + strings.Join(seen, ", and ") + "."
	if len(unseen) > 0 {
		text += " Not compared: " + strings.Join(unseen, "; ") + "."
	}
	return text, true
}
