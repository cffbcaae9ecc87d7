package bench

import (
	"cmp"
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/measure/sampler"
	"gpubench/internal/measure/worker"
)

// serveScript runs the script that the job's cases share.
func serveScript(j job, cases []Planned, link *worker.Link[outcome]) error {
	sampler.PauseGC()
	_, err := playScript(j, j.Cases, cases, link)
	return err
}

// playScript runs the script of the cases at indexes, and reports them. It returns
// the runtime that the script opened, or nil unless every case ended well.
func playScript(j job, indexes []int, cases []Planned, link *worker.Link[outcome]) (rt cuda.Runtime, err error) {
	first := &cases[indexes[0]]
	open := func() (_ cuda.Runtime, err error) {
		rt, err = backend.Open(j.Backend, link.Trace())
		if err == nil && first.Script.Startup.JIT != "" {
			rt.LoadPTX()
		}
		return rt, err
	}
	cold := NewCold(j.Scope.API, renumber(j.Scope.Devices[:len(j.Backend.Visible)]), j.rand(first.Name), open, link.Beat)
	cold.warmer = j.warmer(link)
	failure := first.Script.Run(cold)
	for _, index := range indexes {
		c := &cases[index]
		o := outcome{Case: index, Skip: "its script did not reach this step"}
		samples, err := cold.Recorded(c.Arm)
		if err := cmp.Or(err, failure); err != nil {
			o = endedBy(err, index, c.Calls, j.Scope.API)
		} else if len(samples) > 0 {
			o = outcome{Case: index, Metrics: []result.Samples{sampler.Split(samples)}}
		}
		if err := link.Send(o); err != nil {
			return nil, err
		}
	}
	if failure != nil || len(cold.errs) > 0 {
		rt = nil
	}
	return rt, nil
}

// renumber describes devices as a process that sees only them knows them.
func renumber(devices []cuda.Device) []cuda.Device {
	seen := slices.Clone(devices)
	for i := range seen {
		seen[i].Ordinal, seen[i].Peers = i, nil
		for j, other := range devices {
			if slices.Contains(devices[i].Peers, other.Ordinal) {
				seen[i].Peers = append(seen[i].Peers, j)
			}
		}
	}
	return seen
}
