package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune/results"
	"gpubench/internal/text/units"
)

// keepResults takes in what the run that just ended gave, or has it checked.
func (t *tuner) keepResults(ctx context.Context, b *build, run *trace.Report, printed capture) error {
	// The pieces are in files that go with the run.
	defer func() { run.Results.Pieces = nil }()
	if b == t.original {
		t.baseline.keepUploads(run.Results.Uploads)
	}
	written := slices.DeleteFunc(b.site.Written(), func(path string) bool { return path == t.path(programName) })
	for _, path := range t.listing.Outputs {
		if !slices.Contains(written, path) {
			return refusal{&Problem{"does not write a file that --output names", strings.TrimSpace(t.relative(path) + "\n" + blockedLines(b.blocked))}}
		}
	}
	if t.Check != "" {
		return t.check(ctx, b, written, printed)
	}
	outcome, err := t.readOutcome(b, run.Results, written, printed)
	if err != nil {
		return &Problem{"gives results that cannot be kept", err.Error()}
	}
	b.outcomes = append(b.outcomes, outcome)
	return nil
}

// keepUploads keeps the tables that have had one value, in this run and in all before it.
func (b *baseline) keepUploads(uploads map[string][]trace.Piece) {
	values := map[string]string{}
	for name, pieces := range uploads {
		value := readPiece(pieces[0])
		alike := !slices.ContainsFunc(pieces[1:], func(p trace.Piece) bool { return readPiece(p) != value })
		if value != "" && alike && (b.uploads == nil || b.uploads[name] == value) {
			values[name] = value
		}
	}
	b.uploads = values
}

// readPiece returns nothing for a piece that cannot be read.
func readPiece(piece trace.Piece) string {
	file, err := os.Open(piece.Path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // it is only read
	data := make([]byte, piece.Bytes)
	if _, err := file.ReadAt(data, piece.Offset); err != nil {
		return ""
	}
	return string(data)
}

func (t *tuner) readOutcome(b *build, device trace.Results, written []string, printed capture) (o results.Outcome, err error) {
	o = results.Outcome{Unseen: device.Unseen, Indirect: device.Indirect, Files: map[string]results.Blob{}}
	// Most downloads of a long run repeat an earlier one, and share its place.
	blobs := map[trace.Piece]results.Blob{}
	for _, piece := range device.Pieces {
		if _, known := blobs[piece]; !known {
			if blobs[piece], err = t.keepPiece(piece); err != nil {
				return o, err
			}
		}
		o.Device = append(o.Device, blobs[piece])
		o.Computed = o.Computed || piece.Computed && !blobs[piece].Blank()
	}
	for _, path := range written {
		if o.Files[t.relative(path)], err = t.keepFile(b, b.site.Path(path)); err != nil {
			return o, err
		}
	}
	if o.Stdout, err = t.keepFile(b, printed.stdout); err != nil {
		return o, err
	}
	o.Stderr, err = t.keepFile(b, printed.stderr)
	return o, err
}

func (t *tuner) keepPiece(piece trace.Piece) (results.Blob, error) {
	file, err := os.Open(piece.Path)
	if err != nil {
		return results.Blob{}, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return t.store.Add(io.NewSectionReader(file, piece.Offset, piece.Bytes))
}

// keepFile takes out the names of the build's own folders, which a program may print or log.
func (t *tuner) keepFile(b *build, path string) (results.Blob, error) {
	info, err := os.Stat(path)
	if err != nil {
		return results.Blob{}, err
	}
	if info.Size() > 32*units.MiB {
		return t.keepPiece(trace.Piece{Path: path, Bytes: info.Size()})
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return results.Blob{}, err
	}
	text := strings.NewReplacer(b.home+string(filepath.Separator), "", b.site.home+string(filepath.Separator), "").Replace(string(content))
	return t.store.Add(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
}

// check runs the user's command where the program ran, with the program's
// output as its input. GPUBENCH_ORIGINAL is a folder with the original's results.
func (t *tuner) check(ctx context.Context, b *build, written []string, printed capture) error {
	saved := filepath.Join(t.work, "original")
	if t.baseline.first == nil {
		if err := t.saveOriginal(saved, written, printed); err != nil {
			return &Problem{"gives results that cannot be kept", err.Error()}
		}
	}
	stdout, err := os.Open(printed.stdout)
	if err != nil {
		return err
	}
	defer stdout.Close() //nolint:errcheck // it is only read
	var said strings.Builder
	cmd := t.commandIn(ctx, b.site, "sh", "-c", b.site.Translate(t.Check))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdout, &said, &said
	cmd.Env = append(cmd.Env, "GPUBENCH_ORIGINAL="+saved)
	err = cmd.run()
	b.noteBlocked(cmd)
	if err != nil {
		return refusal{cmd.problem(fmt.Sprintf("fails the check (%v)", err), said.String())}
	}
	return nil
}

func (t *tuner) saveOriginal(dir string, written []string, printed capture) error {
	for _, path := range written {
		name := t.relative(path)
		if !filepath.IsLocal(name) {
			name = filepath.Base(name)
		}
		if err := t.original.site.Export(path, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	stdout, err := os.ReadFile(printed.stdout)
	return errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "stdout"), stdout, 0o600))
}

// compare says whether b's results are the original's.
func (t *tuner) compare(b *build) results.Verdict {
	if t.Check != "" {
		return results.Verdict{Status: results.Match} // or it would have been refused as it ran
	}
	c := results.Comparison{Store: t.store, Originals: t.original.outcomes, SameHostCode: len(b.trials) > 0}
	for _, path := range t.listing.Outputs {
		c.Named = append(c.Named, t.relative(path))
	}
	verdict, err := c.Judge(b.outcomes)
	if err != nil {
		return results.Verdict{Status: results.NotChecked, Why: "gave results that could not be read again", Example: err.Error()}
	}
	return verdict
}
