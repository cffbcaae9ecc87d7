package bench

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/metrics"
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/sampler"
	"gpubench/internal/measure/worker"
)

// collectAfter is how much garbage may pile up before the worker collects it,
// which it does only between comparisons.
const collectAfter = 32 << 20

// steadyWorker measures the cases that share a process.
type steadyWorker struct {
	job
	cases []Planned
	link  *worker.Link[outcome]
	// env is what each case's Env is forked from.
	env *Env
	// poisoned says that the process is no longer fit to measure in. The cases
	// that it has not reported are left to a fresh one.
	poisoned bool
	// unsent is the first failure to reach the parent.
	unsent error
	// done counts the cases that have been shown as progress.
	done int
	// collected is allocatedBytes at the latest garbage collection.
	collected uint64
}

func serveSteady(j job, cases []Planned, link *worker.Link[outcome]) error {
	sampler.PauseGC()
	var rt cuda.Runtime
	var err error
	if len(j.Opening) > 0 {
		rt, err = playScript(j, j.Opening, cases, link)
	} else {
		rt, err = openOn(j.Backend, j.Scope.Devices[0], link.Trace())
	}
	if err != nil || rt == nil {
		return err
	}
	w := steadyWorker{job: j, cases: cases, link: link, env: &Env{Runtime: rt, Devices: j.Scope.Devices, warmer: j.warmer(link)}}
	// The controls alone need no context.
	if slices.ContainsFunc(j.Cases, func(index int) bool { return cases[index].Series != catalog.SeriesControl }) {
		w.env.WarmStream(cuda.DefaultStream)
	}
	w.collected = allocatedBytes()
	w.measure()
	return w.unsent
}

// measure opens the comparisons that can be spread, and visits them all in turn
// before, between and after the others, which are each one burst.
func (w *steadyWorker) measure() {
	var spread []*comparison
	var bursts [][]int
	visits := sampler.Visits(w.SampleCap)
	for _, indexes := range w.comparisons() {
		if !w.Spread || slices.ContainsFunc(indexes, func(index int) bool { return !w.cases[index].Spread }) {
			bursts = append(bursts, indexes)
			continue
		}
		c := w.prepare(indexes)
		if w.usable() {
			c.spread = c.sampler.Open(c.arms, visits)
			spread = append(spread, c)
			w.reportFailures(c)
		}
	}
	for visit := range visits {
		for _, indexes := range bursts[len(bursts)*visit/visits : len(bursts)*(visit+1)/visits] {
			c := w.prepare(indexes)
			if w.usable() {
				w.reportAll(c, c.sampler.Sample(c.arms))
			}
		}
		for _, c := range spread {
			if w.usable() {
				c.spread.Visit()
				w.advance(c, len(c.entrants)*(visit+1)/visits)
				w.reportFailures(c)
			}
		}
	}
	for _, c := range spread {
		if w.usable() {
			w.reportAll(c, c.spread.Close())
		}
	}
}

// reportFailures reports the cases of c that have failed. That cannot wait for
// its close, since the process may not live so long, and the fault may not recur.
func (w *steadyWorker) reportFailures(c *comparison) {
	for i, e := range c.entrants {
		if err := c.spread.Err(i); err != nil {
			w.report(e, sampler.Outcome{Err: err})
		}
	}
}

func (w *steadyWorker) usable() bool { return !w.poisoned && w.unsent == nil }

// openOn opens the back end with device current. Device 0 is current from the start.
func openOn(config backend.Config, device cuda.Device, trace *cuda.Trace) (cuda.Runtime, error) {
	rt, err := backend.Open(config, trace)
	if err != nil || device.Ordinal == 0 {
		return rt, err
	}
	return rt, rt.SetDevice(device.Ordinal)
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// comparisons groups the job's cases into the sets that are sampled together.
// Experiments keep their order. Within one, each process takes the sets in its
// own random order, so that a slow start is not always charged to the same size.
func (w *steadyWorker) comparisons() [][]int {
	type key struct {
		experiment, series, panel string
		x                         result.Sweep
	}
	var sets [][]int
	setOf, rank := map[key]int{}, map[string]int{}
	for _, index := range w.Cases {
		c := &w.cases[index]
		rank[c.Experiment] = index
		k := key{c.Experiment, c.Series, c.Panel, c.X}
		if _, seen := setOf[k]; !seen {
			setOf[k], sets = len(sets), append(sets, nil)
		}
		sets[setOf[k]] = append(sets[setOf[k]], index)
	}
	w.rand("comparisons").Shuffle(len(sets), func(i, j int) { sets[i], sets[j] = sets[j], sets[i] })
	slices.SortStableFunc(sets, func(a, b []int) int {
		return cmp.Compare(rank[w.cases[a[0]].Experiment], rank[w.cases[b[0]].Experiment])
	})
	return sets
}

// sampler returns the sampler for the comparison whose first case has this name.
func (j job) sampler(name string, enter func(arm int), goOn func(error) bool) *sampler.Sampler {
	return &sampler.Sampler{
		Now: clock.Now, Pace: sampler.HostLoop, Rand: j.rand("order " + name), Enter: enter, Recover: goOn,
		Precision: j.Precision, Budget: j.Budget, Limit: j.SampleCap,
	}
}

// entrant is a prepared case.
type entrant struct {
	index    int
	env      *Env
	reported bool
}

// comparison is a set of prepared cases, with an arm for each.
type comparison struct {
	entrants []*entrant
	arms     []sampler.Arm
	sampler  *sampler.Sampler
	spread   *sampler.Spread
	// shown is how many of the cases count as done.
	shown int
}

// prepare sets up one set of cases, and reports those that cannot be.
func (w *steadyWorker) prepare(indexes []int) *comparison {
	c := new(comparison)
	for _, index := range indexes {
		if !w.usable() {
			break
		}
		planned := &w.cases[index]
		e := &entrant{index: index, env: w.env.Fork(w.rand(planned.Name))}
		w.enter(index)
		if arm, err := prepareArm(planned.Case, e.env, w.Scope.API); err != nil {
			w.recover(err)
			w.report(e, sampler.Outcome{Err: err})
			w.countDone(1)
		} else {
			c.entrants, c.arms = append(c.entrants, e), append(c.arms, arm)
		}
	}
	c.sampler = w.sampler(w.cases[indexes[0]].Name, func(arm int) { w.enter(c.entrants[arm].index) }, w.recover)
	return c
}

// advance shows as progress that so many of the comparison's cases are done.
func (w *steadyWorker) advance(c *comparison, done int) {
	w.countDone(done - c.shown)
	c.shown = done
}

// countDone shows as progress that n more of the job's cases are done.
func (w *steadyWorker) countDone(n int) {
	w.done += n
	w.link.Progress(float64(w.done) / float64(len(w.Cases)))
}

// reportAll ends a comparison, and then collects garbage if enough has piled up.
func (w *steadyWorker) reportAll(c *comparison, outcomes []sampler.Outcome) {
	for i, o := range outcomes {
		if o.Err != nil || o.Metrics != nil {
			w.report(c.entrants[i], o)
		}
	}
	w.advance(c, len(c.entrants))
	if allocatedBytes()-w.collected > collectAfter {
		runtime.GC()
		w.collected = allocatedBytes()
	}
}

// enter tells the parent which case to blame if the process dies now.
func (w *steadyWorker) enter(index int) { w.link.At(index + 1) }

// recover puts the first device back in place after a case's error, and reports
// whether the process can go on.
func (w *steadyWorker) recover(err error) bool {
	devices := w.Scope.Devices
	w.poisoned = w.poisoned || cuda.CodeOf(err).Sticky()
	if !w.poisoned && max(len(devices), w.Scope.Contexts) > 1 {
		w.poisoned = w.env.Runtime.SetDevice(devices[0].Ordinal) != nil
	}
	return !w.poisoned
}

// report releases a case's resources, and sends its outcome, once.
func (w *steadyWorker) report(e *entrant, o sampler.Outcome) {
	if e.reported {
		return
	}
	e.reported = true
	w.enter(e.index)
	if !w.poisoned {
		if err := e.env.Release(); err != nil {
			w.recover(err)
			o.Err = cmp.Or(o.Err, err)
		}
	}
	if o.Err == nil && len(o.Metrics[0].Steady) == 0 {
		o.Err = errors.New("no sample gave the case's main metric")
	}
	ended := outcome{Case: e.index, Metrics: o.Metrics}
	if o.Err != nil {
		ended = endedBy(o.Err, e.index, w.cases[e.index].Calls, w.Scope.API)
	}
	w.unsent = cmp.Or(w.unsent, w.link.Send(ended))
}
