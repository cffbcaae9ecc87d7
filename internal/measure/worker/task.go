// Package worker runs typed tasks in child processes, so that a crash or a hang
// in a GPU library costs one task and not the program.
//
// Parent and child talk through files in a private folder. The child's standard
// output and error carry no messages, so nothing that a library prints can
// corrupt one.
package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Task names a kind of work, with the request that it takes and the messages
// that it sends back. Both travel as JSON.
type Task[Request, Message any] string

// variable tells a child its task and folder, as "protocol/task:folder".
const variable = "GPUBENCH_WORKER"

// protocol numbers all that a parent and a child must agree on, since `ab --binary`
// makes one build the child of another. A child serves no other protocol than its own.
//
// Raise it with any change that the other side would misread: to the board, to the
// number of a cuda.Call, or to the name or meaning of a field in any task's request
// or messages. A new field whose zero value means what happened before needs none.
const protocol = "2"

// prefix is what variable begins with in a child that is to do the task.
func (t Task[Request, Message]) prefix() string { return protocol + "/" + string(t) + ":" }

// The files in a task's folder.
const (
	requestFile  = "request"
	messagesFile = "messages"
	boardFile    = "board"
	errorFile    = "error"
)

// Run does the task in a child process and returns its messages. If the child
// crashed or hung, the error is a *Death; if ctx ended, it is ctx's. The
// messages sent until then are returned in either case.
func (t Task[Request, Message]) Run(ctx context.Context, l Launcher, request Request) ([]Message, error) {
	if os.Getenv(variable) != "" {
		return nil, errNotServed
	}
	dir, err := os.MkdirTemp("", "gpubench-worker-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for a worker: %w", err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover temporary folder spoils no result

	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, requestFile), encoded, 0o600); err != nil {
		return nil, err
	}
	ended := l.supervise(ctx, t.prefix(), dir)
	messages, err := readMessages[Message](filepath.Join(dir, messagesFile))
	text, _ := os.ReadFile(filepath.Join(dir, errorFile))
	if death, died := errors.AsType[*Death](ended); died {
		death.Cause = string(text)
	}
	if ended != nil {
		return messages, ended
	}
	if len(text) > 0 {
		return messages, errors.New(string(text))
	}
	return messages, err
}

// Ask does a task that sends exactly one message, and returns it.
func (t Task[Request, Message]) Ask(ctx context.Context, l Launcher, request Request) (reply Message, err error) {
	messages, err := t.Run(ctx, l, request)
	if err != nil {
		return reply, err
	}
	if len(messages) != 1 {
		return reply, fmt.Errorf("the %s worker sent %d replies", string(t), len(messages))
	}
	return messages[0], nil
}

// readMessages returns the whole lines of the file: a child that died while
// writing leaves a part of one.
func readMessages[Message any](path string) ([]Message, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var messages []Message
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var m Message
		if err := json.Unmarshal(line, &m); err != nil {
			return messages, fmt.Errorf("read a worker's message: %w; if the worker is a newer build, run that one and give it this one as --binary", err)
		}
		messages = append(messages, m)
	}
	return messages, nil
}
