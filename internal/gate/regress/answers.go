package regress

import (
	"math"
	"slices"

	"gpubench/internal/gate/dataset"
)

const (
	// answersShare is the part of alpha that paired answers have to themselves.
	// They are the few rows that a run exists for, and among hundreds would need
	// far more evidence than they can have.
	answersShare = 0.2
	// baseShare scales a threshold from the time of a call to a difference from
	// that call. The difference may be near 0, so its own size is no measure, and
	// between runs it moves about a seventh as far as the call does.
	baseShare = 0.15
)

func (r *Row) answer() bool { return r.NewSeries != nil && r.NewSeries.Pairing != nil }

// difference reports whether the row is one case minus another.
func (r *Row) difference() bool { return r.answer() && r.NewSeries.Pairing.BaseTime != 0 }

// DifferenceFloor is the least change that counts in a difference from a case
// that takes baseTime. Most of the harness's floor cancels in it.
func DifferenceFloor(threshold, baseTime, harness float64) float64 {
	return max(baseShare*threshold*baseTime, harness/2)
}

// creditHost narrows the margin of each paired difference that grew although the
// host became faster. On an H100 the symbol call's cost is all host code, so a
// host 10% faster hides 40 ns. Another difference may not follow the host, so at
// least half the margin must still be measured.
func creditHost(pairs []*pair, machine control) {
	for _, p := range pairs {
		if !p.difference() {
			continue
		}
		if drift := machine.of(p).drift; drift < 0 && p.timed() && p.sign() == p.worse() {
			hidden := -math.Expm1(drift) * (*p.Old)
			if p.credit = min(hidden, p.margin(p.Threshold)/2); p.moved() {
				p.Note = "a faster host may hide " + Value(hidden, p.Unit)
			}
		}
		p.Margin = p.margin(p.Threshold)
	}
}

// samePairing reports whether two series of one name set the same cases against
// each other, or none. Runs with other sizes answer at another size.
func samePairing(a, b *dataset.Series) bool {
	if a.Pairing == nil || b.Pairing == nil {
		return a.Pairing == b.Pairing
	}
	return a.Pairing.Subject == b.Pairing.Subject && a.Pairing.Base == b.Pairing.Base
}

// blameBases withdraws the verdict of each answer that moved because its base
// did: a faster cudaMemcpy is no regression of cudaMemcpyToSymbol.
func blameBases(pairs []*pair) {
	verdictOf := func(name string) Verdict {
		// A case's first row is the metric that answers use.
		if i := slices.IndexFunc(pairs, func(p *pair) bool { return p.Name == name }); i >= 0 {
			return pairs[i].Verdict
		}
		return Missing
	}
	opposite := map[Verdict]Verdict{Regressed: Improved, Improved: Regressed}
	for _, p := range pairs {
		if p.answer() && verdictOf(p.after.Pairing.Base) == opposite[p.Verdict] && verdictOf(p.after.Pairing.Subject) != p.Verdict {
			p.Verdict, p.Reason = Inconclusive, BaseMoved
		}
	}
}
