package worker

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gpubench/cuda"
)

// Link is a child's way to its parent.
type Link[Message any] struct {
	dir      string
	board    *board
	messages io.Writer
}

// Send delivers a message, which survives whatever happens to the child next.
func (l *Link[Message]) Send(m Message) error {
	l.Beat()
	return json.NewEncoder(l.messages).Encode(m)
}

// Beat tells the parent that the child is not hung. Like At and Progress, it only
// writes to memory, and is cheap enough to call between samples.
func (l *Link[Message]) Beat() { l.board.beats.Add(1) }

// At says what the child is working on, for Death.Step. It counts as a Beat.
func (l *Link[Message]) At(step int) {
	l.board.step.Store(int32(step))
	l.Beat()
}

// Must does work as a step of its own, and then returns to the one before. If
// work fails, the child dies at that step, with the error as Death.Cause.
func (l *Link[Message]) Must(step int, work func() error) {
	before := l.board.step.Load()
	l.At(step)
	if err := work(); err != nil {
		_ = leaveError(l.dir, err) // the death shows without it
		os.Exit(1)
	}
	l.At(int(before))
}

// Progress gives the parent's Launcher.Progress the share of the task that is done.
func (l *Link[Message]) Progress(done float64) { l.board.done.Store(math.Float64bits(done)) }

// Trace is where the back end records its calls, for Death.Call.
func (l *Link[Message]) Trace() *cuda.Trace { return &l.board.trace }

// Serve returns at once unless this process was started for the task. Then it
// calls handle on a locked thread, and exits. An error from handle reaches the
// parent as text.
func (t Task[Request, Message]) Serve(handle func(Request, *Link[Message]) error) {
	dir, ours := strings.CutPrefix(os.Getenv(variable), t.prefix())
	if !ours {
		return
	}
	go exitWithParent(dir)
	runtime.LockOSThread()
	if err := serve(dir, handle); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve[Request, Message any](dir string, handle func(Request, *Link[Message]) error) error {
	b, _, err := mapBoard(filepath.Join(dir, boardFile))
	if err != nil {
		return err
	}
	b.stage.Store(serving)
	encoded, err := os.ReadFile(filepath.Join(dir, requestFile))
	if err != nil {
		return err
	}
	var request Request
	if err := json.Unmarshal(encoded, &request); err != nil {
		return err
	}
	messages, err := os.Create(filepath.Join(dir, messagesFile))
	if err != nil {
		return err
	}
	if failure := handle(request, &Link[Message]{dir: dir, board: b, messages: messages}); failure != nil {
		if err := leaveError(dir, failure); err != nil {
			return err
		}
	}
	b.stage.Store(finished)
	return messages.Close()
}

func leaveError(dir string, failure error) error {
	return os.WriteFile(filepath.Join(dir, errorFile), []byte(failure.Error()), 0o600)
}

// exitWithParent ends the process when its standard input closes, which the
// system sees to however the parent dies.
func exitWithParent(dir string) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = os.RemoveAll(dir) // nobody is left to tell of a failure
	os.Exit(1)
}
