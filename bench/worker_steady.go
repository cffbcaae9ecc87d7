package bench

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/metrics"
	"slices"

	"gpubench/bench/experiment"
	"gpubench/bench/result"
	"gpubench/cuda"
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
	cases []experiment.Planned
	link  *worker.Link[outcome]
	// env is what each case's Env is forked from.
	env *Env
	// poisoned says that the process is no longer fit to measure in. The cases
	// that it has not reported are left to a fresh one.
	poisoned bool
}

func serveSteady(j job, cases []experiment.Planned, link *worker.Link[outcome]) error {
	sampler.PauseGC()
	rt, err := openOn(j.Backend, j.Scope.Devices[0], link.Trace())
	if err != nil {
		return err
	}
	w := steadyWorker{job: j, cases: cases, link: link, env: &Env{Runtime: rt, Devices: j.Scope.Devices}}
	collected := allocatedBytes()
	for _, indexes := range w.comparisons() {
		if err := w.compare(indexes); err != nil || w.poisoned {
			return err
		}
		if allocatedBytes()-collected > collectAfter {
			runtime.GC()
			collected = allocatedBytes()
		}
	}
	return nil
}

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
		Now: clock.Now, Rand: j.rand("order " + name), Enter: enter, Recover: goOn,
		Precision: j.Precision, Budget: j.Budget, Limit: j.SampleCap,
	}
}

// entrant is a prepared case.
type entrant struct {
	index int
	env   *Env
}

// compare prepares, samples, releases and reports one set of cases.
func (w *steadyWorker) compare(indexes []int) error {
	var entrants []entrant
	var arms []sampler.Arm
	for _, index := range indexes {
		c := &w.cases[index]
		e := entrant{index, w.env.Fork(w.rand(c.Name))}
		w.enter(index)
		arm, err := prepareArm(c.Case, e.env)
		if err == nil {
			entrants, arms = append(entrants, e), append(arms, arm)
			continue
		}
		w.recover(err)
		if err := w.report(e, sampler.Outcome{Err: err}); err != nil || w.poisoned {
			return err
		}
	}
	s := w.sampler(w.cases[indexes[0]].Name, func(arm int) { w.enter(entrants[arm].index) }, w.recover)
	for i, o := range s.Sample(arms) {
		if o.Err == nil && o.Metrics == nil {
			continue
		}
		if err := w.report(entrants[i], o); err != nil {
			return err
		}
	}
	return nil
}

// enter tells the parent which case to blame if the process dies now.
func (w *steadyWorker) enter(index int) { w.link.At(index + 1) }

// recover puts the first device back in place after a case's error, and reports
// whether the process can go on.
func (w *steadyWorker) recover(err error) bool {
	devices := w.Scope.Devices
	w.poisoned = w.poisoned || cuda.CodeOf(err).Sticky() || max(len(devices), w.Scope.Contexts) > 1 && w.env.Runtime.SetDevice(devices[0].Ordinal) != nil
	return !w.poisoned
}

// report releases a case's resources, and sends its outcome.
func (w *steadyWorker) report(e entrant, o sampler.Outcome) error {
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
	w.link.Done(1)
	if o.Err != nil {
		return w.link.Send(endedBy(o.Err, e.index, w.cases[e.index].Calls, w.Scope.API))
	}
	return w.link.Send(outcome{Case: e.index, Metrics: o.Metrics})
}

// prepareArm prepares the case, as the sampler takes it.
func prepareArm(c Case, e *Env) (sampler.Arm, error) {
	t, err := c.Prepare(e)
	if err != nil {
		return sampler.Arm{}, err
	}
	measures := len(c.Metrics) > 0
	if t.Verify == nil || (t.Measure != nil) != measures || (t.Run != nil) == measures {
		return sampler.Arm{}, errors.New("a Trial needs Verify, and either Run or, with Case.Metrics, Measure")
	}
	arm := sampler.Arm{
		Before: t.Before, Run: t.Run, After: t.After, Renew: t.Renew, Verify: t.Verify,
		Metrics: len(c.Metrics), Limit: max(c.Samples, 0),
	}
	if measures {
		var reading Reading
		arm.Measure = func(values []float64) (bool, error) {
			for i := range values {
				values[i] = NoValue()
			}
			reading = Reading{Values: values}
			err := t.Measure(&reading)
			return reading.Throttled, err
		}
	}
	return arm, nil
}
