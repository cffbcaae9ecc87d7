package bench

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
)

// assignment is the cases of one worker: those of a script, steady ones, or both in that order.
type assignment struct{ script, steady []int }

// nextWorkers shares out the cases of the next process. Starting a worker costs more
// than most cases do, so a script opens a steady worker where neither can tell.
func (s *Session) nextWorkers() []assignment {
	var steady []assignment
	for _, indexes := range s.pendingSteady() {
		steady = append(steady, assignment{steady: indexes})
	}
	var workers []assignment
	opened := 0
	for _, indexes := range s.pendingScripts() {
		if opened < len(steady) && s.mayOpen(&s.outline.Cases[indexes[0]]) {
			steady[opened].script = indexes
			opened++
		} else {
			workers = append(workers, assignment{script: indexes})
		}
	}
	s.job(nil).rand("scripts").Shuffle(len(workers), func(i, j int) { workers[i], workers[j] = workers[j], workers[i] })
	return append(workers, steady...)
}

// mayOpen reports whether a script's process is one that steady cases could have had.
func (s *Session) mayOpen(line *outlined) bool {
	devices := s.scope.Devices
	return line.Harmless && line.Startup == (cuda.Startup{}) && len(devices) == 1 && devices[0].Ordinal == 0
}

// pending returns the cases of a script, or of none for 0, that take part in the
// next process and have neither failed nor been skipped.
func (s *Session) pending(script int) []int {
	var indexes []int
	for i, line := range s.outline.Cases {
		if line.Script == script && line.Record.Status == result.OK && s.takesPart(&line, s.process) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// takesPart reports whether a case is measured in a process. One that asks for
// few gets the first, and the rest evenly through the run.
func (s *Session) takesPart(line *outlined, process int) bool {
	return !line.Few || process*s.config.FewProcesses%s.config.Processes < s.config.FewProcesses
}

// pendingScripts returns the pending cases of each script.
func (s *Session) pendingScripts() [][]int {
	last := 0
	for _, line := range s.outline.Cases {
		last = max(last, line.Script)
	}
	var scripts [][]int
	for script := range last {
		if indexes := s.pending(script + 1); len(indexes) > 0 {
			scripts = append(scripts, indexes)
		}
	}
	return scripts
}

// pendingSteady returns the pending cases that have no script, by the worker that they share.
func (s *Session) pendingSteady() [][]int {
	var workers [][]int
	for _, index := range s.pending(0) {
		i := slices.IndexFunc(workers, func(cases []int) bool { return s.outline.Cases[cases[0]].Apart == s.outline.Cases[index].Apart })
		if i < 0 {
			i, workers = len(workers), append(workers, nil)
		}
		workers[i] = append(workers[i], index)
	}
	return workers
}
