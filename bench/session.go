package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend/origin"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
)

// Run measures the experiments that the program gave to ServeWorker. An error
// means that nothing could be measured. A case that fails is marked so in the
// results, and if ctx ends early they hold what was measured, marked partial.
func Run(ctx context.Context, config Config) (*result.Run, error) {
	s, err := Start(ctx, config)
	if err != nil {
		return nil, err
	}
	for s.Next(ctx) {
	}
	return s.Finish(ctx), nil
}

// Session is a run taken one process at a time, so that two can be interleaved.
// This process never loads a GPU library: workers do.
type Session struct {
	config   Config
	launcher worker.Launcher
	machine  *probe.Report
	scope    Scope
	outline  outline
	before   probe.Conditions
	watch    watch
	started  time.Time
	// workerStart is what a worker costs before its contexts and cases.
	workerStart time.Duration

	// process counts the processes that every case has been through, and done
	// the cases that have been through the next.
	process, done int
	// shown is the most progress reported. A worker that dies takes its own with it.
	shown float64
	hangs map[cuda.Call]int
	// warmCaches holds each script's filled JIT cache.
	warmCaches map[int]string
	// unwarmed is the warning that streams are no longer warmed, or empty.
	unwarmed string
}

// Start finds and tests the devices, and plans the cases. Call Finish when done.
func Start(ctx context.Context, config Config) (*Session, error) {
	config, err := config.settled()
	if err != nil {
		return nil, err
	}
	s := &Session{
		config:   config,
		launcher: worker.Launcher{Binary: config.Binary, Env: config.Env, Timeout: config.Timeout, Shorter: map[cuda.Call]time.Duration{}},
		started:  time.Now(),
		hangs:    map[cuda.Call]int{}, warmCaches: map[int]string{},
	}
	request := probe.Request{Backend: config.Backend, Cudart: config.Cudart, Emu: config.Emu, Devices: config.Devices}
	s.machine, err = probe.Run(ctx, s.launcher, request)
	if err != nil {
		return nil, err
	}
	s.workerStart = workerStart(s.machine, time.Since(s.started))
	s.launcher = s.launcher.With(s.machine.Env...)
	s.scope = config.scope(s.machine.API, s.machine.Devices)
	s.outline, err = planTask.Ask(ctx, s.launcher, s.scope)
	if err != nil {
		return nil, err
	}
	s.before = s.machine.Observe(ctx, s.launcher)
	s.launcher.CPUs = s.before.CPUs
	for i, cpus := range s.before.ThreadCPUs {
		s.scope.Devices[i].ThreadCPUs = cpus
	}
	return s, nil
}

// Notices returns what the user should know before the run.
func (s *Session) Notices() []string {
	notices := slices.Concat(s.machine.Notices, s.before.Warnings)
	if f := s.machine.SelfTest; f != nil {
		notices = append(notices, "the self-test failed: "+f.Message)
	}
	return notices
}

// LeftOut says why each device that could not be used is not in the run.
func (s *Session) LeftOut() []string { return slices.Clone(s.machine.LeftOut) }

// Planned returns the run as it stands before measuring: its environment, and
// every case with no samples.
func (s *Session) Planned() *result.Run {
	run := &result.Run{
		Format: result.Format, Version: result.Version, Tool: s.outline.Tool,
		Started: s.started.UTC().Truncate(time.Millisecond), Seed: s.config.Seed, Processes: s.config.Processes,
		Emulated:    s.machine.Kind() == origin.Emulated,
		SelfTest:    s.machine.SelfTest,
		Warnings:    slices.Concat(s.machine.LeftOut, s.before.Warnings),
		Environment: s.environment(),
		Experiments: s.outline.Experiments,
	}
	for _, line := range s.outline.Cases {
		line.Record.Metrics = nil
		run.Cases = append(run.Cases, line.Record)
	}
	return run
}

// Next measures every case in one more process. It returns false when the run
// has all its processes, or ctx has ended.
func (s *Session) Next(ctx context.Context) bool {
	if s.process == s.config.Processes {
		return false
	}
	if s.process > 0 {
		s.lookForOthers(ctx)
	}
	s.done = 0
	for _, w := range s.nextWorkers() {
		s.runWorker(ctx, w)
	}
	if ctx.Err() != nil {
		return false
	}
	s.process, s.done = s.process+1, 0
	s.showProgress(0)
	return s.process < s.config.Processes
}

// Finish ends the session and returns its results, marked partial unless every
// process ran.
func (s *Session) Finish(ctx context.Context) *result.Run {
	run := s.Planned()
	if err := s.dropCaches(); err != nil {
		run.Warnings = append(run.Warnings, fmt.Sprintf("a private JIT cache was left behind: %v", err))
	}
	for i, line := range s.outline.Cases {
		c := &run.Cases[i]
		c.Metrics = slices.DeleteFunc(slices.Clone(line.Record.Metrics), func(m result.Metric) bool { return len(m.Processes) == 0 })
		if c.Status == result.OK && len(c.Metrics) == 0 {
			c.Status, c.Reason = result.Skipped, "the run was stopped before this case"
		}
	}
	s.watch.addSightings(run)
	run.Partial = s.process < s.config.Processes
	run.Warnings = append(run.Warnings, jitWarnings(run)...)
	if s.unwarmed != "" {
		run.Warnings = append(run.Warnings, s.unwarmed)
	}
	if run.Partial {
		run.Finished = new(s.process)
	} else {
		after := s.machine.Observe(ctx, s.launcher)
		for i := range run.Environment.Devices {
			run.Environment.Devices[i].After = after.States[i]
		}
		for _, warning := range after.Warnings {
			if !slices.Contains(run.Warnings, warning) {
				run.Warnings = append(run.Warnings, warning)
			}
		}
	}
	run.Seconds = time.Since(s.started).Round(time.Millisecond).Seconds()
	return run
}

// showProgress reports progress, with extra cases done by the running worker.
func (s *Session) showProgress(extra float64) {
	if s.config.Progress != nil {
		within := min(1, (float64(s.done)+extra)/float64(len(s.outline.Cases)))
		s.shown = max(s.shown, (float64(s.process)+within)/float64(s.config.Processes))
		s.config.Progress(s.shown)
	}
}
