package tune

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/term"
)

// input gives every run the same standard input.
type input struct {
	// source is nil for a terminal.
	source io.ReaderAt
	// file is what a pipe has given so far, or the empty line that stands for a terminal.
	file *os.File
	// missedTerminal says that a run read that line.
	missedTerminal bool
}

func newInput(stdin io.Reader, work string) (*input, error) {
	file, err := os.Create(filepath.Join(work, "stdin"))
	if err != nil {
		return nil, err
	}
	in := &input{file: file, source: &spool{from: stdin, to: file}}
	given, isFile := stdin.(*os.File)
	if !isFile {
		return in, nil
	}
	if term.IsTerminal(int(given.Fd())) {
		in.source = nil
		_, err = file.WriteString("\n")
		return in, err
	}
	// Reading a file by position leaves it to a shell loop that is reading it too.
	info, err := given.Stat()
	if err == nil && info.Mode().IsRegular() {
		start, _ := given.Seek(0, io.SeekCurrent) // a regular file has a position
		in.source = io.NewSectionReader(given, start, math.MaxInt64-start)
	}
	return in, nil
}

// open returns one run's input, and what to call when the run has ended.
func (in *input) open() (file *os.File, done func(), err error) {
	if in.source == nil {
		file, err = os.Open(in.file.Name())
		return file, func() {
			position, _ := file.Seek(0, io.SeekCurrent)
			in.missedTerminal = in.missedTerminal || position > 0
			_ = file.Close()
		}, err
	}
	// With a pipe of its own, exec.Cmd would wait for an input that never ends and that nothing reads.
	file, feed, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	go func() {
		_, _ = io.Copy(feed, io.NewSectionReader(in.source, 0, math.MaxInt64)) // the program need not read it all
		_ = feed.Close()
	}()
	return file, func() { _ = file.Close() }, nil
}

// spool makes a pipe readable many times. It takes from it only as much as is asked for.
type spool struct {
	from io.Reader
	to   *os.File
	// filling is held while from is read, which may last for ever.
	filling sync.Mutex
}

// ReadAt returns what has come so far, and does not wait to fill p.
func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if n, _ := s.to.ReadAt(p, offset); n > 0 {
		return n, nil
	}
	s.filling.Lock()
	defer s.filling.Unlock()
	if n, _ := s.to.ReadAt(p, offset); n > 0 {
		return n, nil
	}
	n, err := s.from.Read(p)
	if _, full := s.to.Write(p[:n]); full != nil {
		return 0, errors.Join(err, full)
	}
	return n, err
}
