package gate

import (
	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
)

// baselineV1 is the part of a baseline of version 1 that version 2 keeps otherwise.
type baselineV1 struct {
	Series []struct {
		// Timing is set on a row that was timed by another method than the rest.
		Timing result.Timing `json:"timing"`
	} `json:"series"`
}

// migrate brings the series of such a file to version 2, as a baseline of one run.
// A row with its own timing method is still in the folder's baseline for that method.
// A waiting gain has no values, so it starts to wait again.
func (v1 baselineV1) migrate(set *dataset.Set) {
	var kept []dataset.Series
	for i, s := range set.Series {
		if v1.Series[i].Timing != "" {
			continue
		}
		if s.Pairing != nil {
			s.Paces, s.Pairing.Paces = s.Pairing.Paces, nil
		}
		s.Gains = nil
		kept = append(kept, s)
	}
	set.Series = kept
}
