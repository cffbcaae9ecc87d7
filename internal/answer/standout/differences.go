package standout

import (
	"cmp"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
)

// setupOf returns the facts that GPUs which are set up alike have in common.
func setupOf(run *result.Run) facts.Values {
	values := facts.Of(run)
	values.Set(facts.DriverRelease, cmp.Or(values.Get(facts.DriverRelease), values.Get(facts.Driver))) // only NVML knows the release
	for i, fact := range facts.List {
		if fact.Kind == facts.Identity {
			values[i] = ""
		}
	}
	// Which devices a job was given is no part of how they behave.
	variables := slices.DeleteFunc(slices.Clone(run.Environment.Variables), func(v string) bool { return strings.HasPrefix(v, "CUDA_VISIBLE_DEVICES=") })
	values.Set(facts.Variables, strings.Join(variables, " "))
	return values
}

// Difference is a fact in which a GPU departs from others of its model, or from its own past.
type Difference struct {
	What  string `json:"what"`
	Own   string `json:"own"`
	Other string `json:"other"`
}

func differences(own, other facts.Values) []Difference {
	all := []Difference{}
	for i, fact := range facts.List {
		if own[i] != other[i] {
			all = append(all, Difference{fact.Label, cmp.Or(own[i], "none"), cmp.Or(other[i], "none")})
		}
	}
	return all
}

// usualSetup returns the commonest value of each fact.
func usualSetup(gpus []*Profile) (usual facts.Values) {
	for i := range usual {
		counts := map[string]int{}
		for _, p := range gpus {
			counts[p.Setup[i]]++
			if counts[p.Setup[i]] > counts[usual[i]] {
				usual[i] = p.Setup[i]
			}
		}
	}
	return usual
}
