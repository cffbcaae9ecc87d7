package bench

import (
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/machine/probe"
	"gpubench/internal/machine/version"
	"gpubench/internal/measure/fault"
	"gpubench/internal/measure/worker"
)

// A change to what these carry may need a new protocol number in package worker.
var (
	planTask    = worker.Task[Scope, outline]("plan")
	steadyTask  = worker.Task[job, outcome]("steady")
	scriptsTask = worker.Task[job, outcome]("script")
)

// ServeWorker makes the program a worker for these experiments. Call it first
// in main or TestMain. In a process that Run started, it does the work and
// exits; in any other it returns at once.
func ServeWorker(experiments ...Experiment) {
	probe.Serve()
	planTask.Serve(func(s Scope, link *worker.Link[outline]) error {
		cases, abouts, err := s.Plan(experiments, control)
		if err != nil {
			return err
		}
		return link.Send(outline{Tool: version.String(), Experiments: abouts, Cases: outlineCases(cases)})
	})
	withPlan := func(serve func(job, []Planned, *worker.Link[outcome]) error) func(job, *worker.Link[outcome]) error {
		return func(j job, link *worker.Link[outcome]) error {
			cases, _, err := j.Scope.Plan(experiments, control)
			if err != nil {
				return err
			}
			return serve(j, cases, link)
		}
	}
	steadyTask.Serve(withPlan(serveSteady))
	scriptsTask.Serve(withPlan(serveScript))
}

// job asks a worker to measure some cases once.
type job struct {
	Scope   Scope
	Backend backend.Config
	// Cases holds indexes into the scope's plan.
	Cases []int
	// Opening holds those of a script to run before Cases, which then have none.
	Opening []int
	Process int
	Seed    uint64

	Precision float64
	Budget    time.Duration
	SampleCap int
	// Spread allows comparisons to be spread over the process's life.
	Spread bool
	// Warm asks for streams to be warmed.
	Warm bool
}

// rand returns the random numbers for one purpose in this process of this run.
func (j job) rand(purpose string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(purpose))
	return rand.New(rand.NewPCG(j.Seed, hash.Sum64()+uint64(j.Process)))
}

// outcome is what became of one case in one process.
type outcome struct {
	Case int
	// Metrics has an element for each of the case's metrics, unless it was
	// skipped or failed.
	Metrics []result.Samples
	Skip    string
	Failure *result.Failure
}

// endedBy returns the outcome of the case at index that err stopped.
func endedBy(err error, index int, calls []cuda.Call, api cuda.API) outcome {
	if errors.Is(err, errors.ErrUnsupported) {
		return outcome{Case: index, Skip: err.Error()}
	}
	suspect := ""
	if len(calls) > 0 {
		suspect = api.Name(calls[0])
	}
	return outcome{Case: index, Failure: fault.Describe(err, api, suspect)}
}
