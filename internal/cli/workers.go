package cli

import (
	"gpubench/bench"
	"gpubench/bench/suite"
	"gpubench/internal/machine/check"
)

// ServeWorkers makes this process a worker, if any command started it as one.
func ServeWorkers() {
	bench.ServeWorker(suite.All()...)
	check.Serve()
}
