// Package suite holds the built-in experiments. Each starts at the plan function
// in the file of its name, and files with that prefix hold the rest of it.
// place.go, spin.go and steps.go are what several of them share.
package suite

import "gpubench/bench"

// All returns the built-in experiments, in the order that they run.
func All() []bench.Experiment {
	return []bench.Experiment{
		{Name: "ColdStart", Plan: planColdStart},
		{Name: "Copy", Plan: planCopy},
		{Name: "Read", Plan: planRead},
		{Name: "Broadcast", Plan: planBroadcast},
		{Name: "Update", Plan: planUpdate},
	}
}
