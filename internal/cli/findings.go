package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gpubench/internal/files"
	"gpubench/internal/program/finding"
	"gpubench/internal/text/units"
)

const findingsHelp = "Findings change the exit status only with --error-exitcode, and only those of severity\n" +
	"\"wrong\": the program gives wrong results or fails. --junit lists the slow ones too."

// findingFlags are how CI uses the findings of inspect and trace. A command calls
// prepare before its work, filter before it shows its report, and finish last.
type findingFlags struct {
	exitCode  int
	ignored   []finding.Pattern
	junitPath string

	junitDir *files.Folder
	outcome  finding.JUnit
}

func (f *findingFlags) bind(flags *pflag.FlagSet) {
	flags.Var(parsed(&f.exitCode, parseExitCode), "error-exitcode", "exit with status `N` if all else succeeds and a finding has the severity wrong (default 0)")
	flags.Var(setter(f.addIgnored), "ignore", "leave out the findings with this `ID[:SYMBOL]`; repeatable")
	flags.Var(parsed(&f.junitPath, parseFileName), "junit", "also write the findings to this `FILE`, as JUnit XML")
}

func (f *findingFlags) addIgnored(text string) error {
	pattern, err := finding.ParsePattern(text)
	f.ignored = append(f.ignored, pattern)
	return err
}

func parseExitCode(text string) (int, error) {
	code, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return 0, errors.New("write a whole number from 0 to 255")
	}
	return int(code), nil
}

func parseFileName(text string) (string, error) {
	if _, name := filepath.Split(text); text == "-" || name == "" || name == "." || name == ".." {
		return "", errors.New("name a file, such as findings.xml")
	}
	return text, nil
}

// prepare fails unless the JUnit report can be saved, and is none of the command's other files.
func (f *findingFlags) prepare(suite string, others ...string) error {
	f.outcome.Suite = suite
	if f.junitPath == "" {
		return nil
	}
	if slices.ContainsFunc(others, func(other string) bool { return samePlace(other, f.junitPath) }) {
		return fmt.Errorf("--junit %s is another file of this command: choose another name", f.junitPath)
	}
	dir, err := files.Prepare(filepath.Dir(f.junitPath), false)
	if err != nil {
		return fmt.Errorf("--junit %s cannot be written: %w", f.junitPath, errors.Unwrap(err))
	}
	if err := dir.Check(f.junitFile()); err != nil {
		dir.Abandon()
		return fmt.Errorf("--junit %w", err)
	}
	f.junitDir = dir
	return nil
}

func (f *findingFlags) junitFile() files.File { return finding.JUnitFile(filepath.Base(f.junitPath)) }

// samePlace reports whether two paths name one entry of a folder, which need not exist yet.
func samePlace(a, b string) bool {
	dirA, errA := os.Stat(filepath.Dir(a))
	dirB, errB := os.Stat(filepath.Dir(b))
	return errA == nil && errB == nil && os.SameFile(dirA, dirB) && filepath.Base(a) == filepath.Base(b)
}

// filter takes a report's findings and what it did not check. It returns them
// without the ignored findings, and with sentences that count those and name each pattern that chose none.
func (f *findingFlags) filter(findings []finding.Finding, unchecked []string) ([]finding.Finding, []string) {
	kept := finding.Without(findings, f.ignored)
	if n := len(findings) - len(kept); n > 0 {
		unchecked = append(slices.Clip(unchecked), fmt.Sprintf("gpubench ignored %s, as --ignore asks.", units.Count(n, "finding")))
	}
	for _, p := range f.ignored {
		if len(finding.Without(findings, []finding.Pattern{p})) == len(findings) {
			text := strings.TrimSuffix(string(p.ID)+":"+p.Symbol, ":")
			unchecked = append(slices.Clip(unchecked), fmt.Sprintf("No finding matches --ignore %s, so it left nothing out.", text))
		}
	}
	f.outcome.Findings, f.outcome.Unchecked = kept, unchecked
	return kept, unchecked
}

// finish saves the JUnit report, and returns the command's outcome. err, which says why
// the command failed, goes into the report, so that an earlier run's never stands for this one.
func (f *findingFlags) finish(err error) error {
	if f.junitDir != nil {
		f.outcome.Err = err
		saved := f.junitDir.Write(f.junitFile(), f.outcome.Write)
		if program, ok := errors.AsType[programStatus](err); ok {
			return programStatus{program.status, cmp.Or(program.cause, saved)}
		}
		err = cmp.Or(err, saved)
	}
	wrong := 0
	for _, found := range f.outcome.Findings {
		if found.ID.Harms() {
			wrong++
		}
	}
	if err != nil || wrong == 0 || f.exitCode == 0 {
		return err
	}
	return programStatus{f.exitCode, fmt.Errorf("%s with the severity wrong, so the status is %d", units.Count(wrong, "finding"), f.exitCode)}
}
