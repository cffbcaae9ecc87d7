// Package check shows, on the device, the rules of symbols that catch CUDA
// programmers out. Each check says what it saw and how to write the code.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/fault"
	"gpubench/internal/measure/worker"
)

// rule is one thing that CUDA promises, and the program that shows it.
type rule struct {
	id, title string
	// fix is what a program that fell foul of the rule should do.
	fix   string
	needs cuda.Feature
	// show expects a process in which nothing has touched a symbol yet.
	show func(l *lab)
}

// Outcome is what became of one check.
type Outcome struct {
	ID     string
	Title  string
	Status result.Status
	// Saw lists what held, in order, up to any failure.
	Saw []string
	// Reason says why the check failed or was skipped.
	Reason string
	Fix    string
}

type request struct {
	ID       string
	Backend  backend.Config
	Devices  []cuda.Device
	Contexts int
}

// pinned are the settings under which every rule holds: launches that do not
// wait, a module that is loaded at its first use, and nothing left in the user's
// JIT cache.
var pinned = []string{"CUDA_LAUNCH_BLOCKING=0", "CUDA_MODULE_LOADING=LAZY", "CUDA_MODULE_DATA_LOADING=LAZY", "CUDA_CACHE_DISABLE=1"}

var task = worker.Task[request, Outcome]("check")

// Serve makes this process run a check, if it was started for one.
func Serve() {
	task.Serve(func(req request, link *worker.Link[Outcome]) error {
		i := slices.IndexFunc(rules, func(r rule) bool { return r.id == req.ID })
		if i < 0 {
			return fmt.Errorf("unknown check %q", req.ID)
		}
		rt, err := backend.Open(req.Backend, link.Trace())
		if err != nil {
			return err
		}
		return link.Send(rules[i].try(rt, req.Devices, req.Contexts, link.Beat))
	})
}

// Run makes every check on the machine, each in a fresh process, and passes each
// outcome to report as it comes. contexts, unless 0, is how many to try on the
// first device. It returns an error only if ctx ended.
func Run(ctx context.Context, l worker.Launcher, machine *probe.Report, contexts int, report func(Outcome)) error {
	l = l.With(machine.Env...).With(pinned...)
	for _, r := range rules {
		if err := machine.API.Offers(r.needs); err != nil {
			report(r.outcome(nil, err, machine.API))
			continue
		}
		outcome, err := task.Ask(ctx, l, request{ID: r.id, Backend: machine.Backend, Devices: machine.Devices, Contexts: contexts})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			outcome = r.outcome(nil, err, machine.API)
		}
		report(outcome)
	}
	return nil
}

// try runs the check on this thread. The process ends after it, so nothing is freed.
func (r rule) try(rt cuda.Runtime, devices []cuda.Device, contexts int, beat func()) Outcome {
	l := &lab{rt: rt, api: rt.API(), devices: devices, contexts: contexts, beat: beat}
	l.start()
	r.show(l)
	return r.outcome(l.saw, l.err, rt.API())
}

func (r rule) outcome(saw []string, err error, api cuda.API) Outcome {
	o := Outcome{ID: r.id, Title: r.title, Status: result.OK, Saw: saw, Fix: r.fix}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		o.Status, o.Reason = result.Skipped, err.Error()
	case err != nil:
		o.Status, o.Reason = result.Failed, fault.Describe(err, api, "").Message
	}
	return o
}
