package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/measure/worker"
)

const (
	// maxHangs is how often a call may hang before the cases that test it
	// are failed without waiting out the timeout for each.
	maxHangs = 3
	// minWait, with the time to create a context, is what such a call still
	// gets in a case that needs it only to prepare or verify.
	minWait = 300 * time.Millisecond
)

func (s *Session) job(indexes []int) job {
	return job{
		Scope: s.scope, Backend: s.machine.Backend, Cases: indexes, Process: s.process, Seed: s.config.Seed,
		Precision: s.config.Precision, Budget: s.config.Budget, SampleCap: s.config.sampleCap(),
		Warm: s.scope.API.Replays && s.unwarmed == "",
	}
}

func (s *Session) runWorker(ctx context.Context, w assignment) {
	if w.steady = s.failHungCases(w.steady); len(w.steady) == 0 {
		s.runScript(ctx, w.script)
	} else {
		s.runSteady(ctx, s.failHungCases(w.script), w.steady)
	}
}

// runSteady measures cases that share a process, after those of its opening script.
// When a worker dies or is poisoned, a fresh one carries on without the case that did
// it. That one spreads nothing, so that a further death costs only the comparison under way.
func (s *Session) runSteady(ctx context.Context, opening, left []int) {
	for spread := true; len(left) > 0 && ctx.Err() == nil; left = s.failHungCases(left) {
		j, launcher := s.job(left), s.launcher
		j.Opening, j.Spread = opening, spread
		if len(opening) > 0 {
			j, launcher = s.forScript(j, &s.outline.Cases[opening[0]], "")
		}
		launcher.Progress = func(done float64) { s.showProgress(done * float64(len(j.Cases))) }
		outcomes, err := steadyTask.Run(ctx, launcher, j)
		switch death, died := errors.AsType[*worker.Death](err); {
		case s.stopWarming(err), ctx.Err() != nil:
		case died && slices.Contains(left, death.Step-1):
			spread = false
			if !reports(outcomes, death.Step-1) {
				outcomes = append(outcomes, s.lostOutcomes(err, death.Step-1)...)
			}
		case len(outcomes) > 0:
			spread = spread && len(outcomes) <= len(opening)
		case len(opening) > 0:
			outcomes = s.lostOutcomes(err, opening...)
		default:
			outcomes = s.lostOutcomes(errors.Join(errors.New("the worker measured nothing"), err), left...)
		}
		s.record(outcomes)
		reported := func(index int) bool { return reports(outcomes, index) }
		opening, left = slices.DeleteFunc(opening, reported), slices.DeleteFunc(left, reported)
	}
}

func reports(outcomes []outcome, index int) bool {
	return slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Case == index })
}

// runScript measures the cases of one script in a fresh process.
func (s *Session) runScript(ctx context.Context, indexes []int) {
	indexes = s.failHungCases(indexes)
	if len(indexes) == 0 {
		return
	}
	outcomes, err := s.scriptOutcomes(ctx, indexes)
	if s.stopWarming(err) {
		outcomes, err = s.scriptOutcomes(ctx, indexes)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		outcomes = s.lostOutcomes(err, indexes...)
	}
	s.record(outcomes)
}

// forScript gives a job's process the devices and the start-up that a script asks for.
func (s *Session) forScript(j job, line *outlined, cache string) (job, worker.Launcher) {
	for i, device := range s.machine.Devices {
		if i == 0 || line.AllDevices {
			j.Backend.Visible = append(j.Backend.Visible, device.Ordinal)
		}
	}
	return j, s.launcher.With(j.Backend.Environ(s.config.Env, line.Startup, cache)...)
}

func (s *Session) scriptOutcomes(ctx context.Context, indexes []int) ([]outcome, error) {
	line := &s.outline.Cases[indexes[0]]
	run := func(cache string) ([]outcome, error) {
		j, launcher := s.forScript(s.job(indexes), line, cache)
		return scriptsTask.Run(ctx, launcher, j)
	}
	if cache, filled := s.warmCaches[line.Script]; filled || line.Startup.JIT == "" {
		return run(cache)
	}
	cache, err := os.MkdirTemp("", "gpubench-jit-")
	if err != nil {
		return nil, err
	}
	outcomes, err := run(cache)
	if err != nil || line.Startup.JIT == cuda.ColdCache {
		return outcomes, errors.Join(err, os.RemoveAll(cache))
	}
	s.warmCaches[line.Script] = cache
	return run(cache)
}

// dropCaches removes the warm JIT caches.
func (s *Session) dropCaches() error {
	var errs []error
	for _, dir := range s.warmCaches {
		errs = append(errs, os.RemoveAll(dir))
	}
	clear(s.warmCaches)
	return errors.Join(errs...)
}

// lostOutcomes returns the outcomes of cases whose worker ended with err.
func (s *Session) lostOutcomes(err error, indexes ...int) []outcome {
	if death, died := errors.AsType[*worker.Death](err); died && death.Hung > 0 {
		s.noteHang(death)
	}
	outcomes := make([]outcome, len(indexes))
	for i, index := range indexes {
		outcomes[i] = endedBy(err, index, s.outline.Cases[index].Calls, s.scope.API)
	}
	return outcomes
}

// noteHang counts a hang against its call, and cuts the wait for a call that
// keeps hanging: hundreds of cases may need it.
func (s *Session) noteHang(death *worker.Death) {
	s.hangs[death.Call]++
	if s.hangs[death.Call] >= maxHangs && death.Call != 0 {
		s.launcher.Shorter[death.Call] = min(death.Hung, max(death.Hung/4, minWait+s.machine.ContextTime.Round(minWait)))
	}
}

// failHungCases fails the cases that test a call which keeps hanging, and
// returns the rest.
func (s *Session) failHungCases(indexes []int) []int {
	return slices.DeleteFunc(indexes, func(index int) bool {
		for _, call := range s.outline.Cases[index].Calls {
			if s.hangs[call] >= maxHangs {
				name := s.scope.API.Name(call)
				s.record([]outcome{{Case: index, Failure: &result.Failure{
					Kind: result.Hung, Call: name,
					Message: fmt.Sprintf("%s: not tried, since the call hung in %d other workers", name, maxHangs),
				}}})
				return true
			}
		}
		return false
	})
}

func (s *Session) record(outcomes []outcome) {
	for _, o := range outcomes {
		c := &s.outline.Cases[o.Case].Record
		switch {
		case o.Failure != nil:
			c.Status, c.Failure = result.Failed, o.Failure
		case o.Skip != "":
			c.Status, c.Reason = result.Skipped, o.Skip
		}
		for i, samples := range o.Metrics {
			samples.Process = s.process
			if len(samples.Steady) > 0 {
				c.Metrics[i].Processes = append(c.Metrics[i].Processes, samples)
			}
		}
	}
	s.done += len(outcomes)
	s.showProgress(0)
}
