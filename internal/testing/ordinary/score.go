package ordinary

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer"
	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
)

// Times is a kernel's time with its table in either memory.
type Times struct{ Constant, Global float64 }

// ParseTimes reads the Timer's output, by seed.
func ParseTimes(output string) (map[uint64]Times, error) {
	times := map[uint64]Times{}
	for line := range strings.Lines(output) {
		var seed uint64
		var t Times
		if _, err := fmt.Sscan(line, &seed, &t.Constant, &t.Global); err != nil {
			return nil, fmt.Errorf("%q: %w", line, err)
		}
		times[seed] = t
	}
	return times, nil
}

// Loss is the time of following advice over the time with the faster memory.
// Advice that leaves the choice open is judged by the slower.
func (t Times) Loss(advice readcost.Advice) float64 {
	followed := max(t.Constant, t.Global)
	switch advice {
	case readcost.Constant:
		followed = t.Constant
	case readcost.Global:
		followed = t.Global
	}
	return followed / min(t.Constant, t.Global)
}

// Score is how some advice fared.
type Score struct {
	Kernels int
	// Misses describes each kernel whose advice was unknown, or lost over 10%.
	Misses    []string
	WorstLoss float64
	// errors holds the factor by which each estimated ratio was off.
	errors []float64
}

// Add judges the advice for a kernel. ratio is its estimate, or 0 for none.
func (s *Score) Add(k Kernel, t Times, advice readcost.Advice, ratio float64) {
	loss := t.Loss(advice)
	s.Kernels, s.WorstLoss = s.Kernels+1, max(s.WorstLoss, loss)
	if loss > 1.1 || advice == readcost.Unknown {
		s.Misses = append(s.Misses, fmt.Sprintf("%s: %s is advised, and global ÷ constant is %.2f", k, advice, t.Global/t.Constant))
	}
	if ratio > 0 {
		s.errors = append(s.errors, math.Exp(math.Abs(math.Log(ratio*t.Constant/t.Global))))
	}
}

// MissRate is the share of kernels that were missed.
func (s *Score) MissRate() float64 { return float64(len(s.Misses)) / float64(s.Kernels) }

// Error returns the factor within which a share of the estimated ratios lie.
func (s *Score) Error(share float64) float64 {
	return slices.Sorted(slices.Values(s.errors))[int(share*float64(len(s.errors)-1))]
}

func (s *Score) String() string {
	text := fmt.Sprintf("%d of %d are within 10%%, and the worst takes %.2f times as long.", s.Kernels-len(s.Misses), s.Kernels, s.WorstLoss)
	if len(s.errors) > 0 {
		text += fmt.Sprintf(" Half of the ratios are within a factor of %.2f, and nine in ten within %.2f.", s.Error(0.5), s.Error(0.9))
	}
	return text + "\n" + strings.Join(s.Misses, "\n")
}

// ruleFor returns the advice of the rule that speaks of a kernel, read to the letter.
func (k Kernel) ruleFor(rules []answer.Rule) readcost.Advice {
	addresses, stride := 1, k.Stride*k.Element.Bytes
	if k.Indexing == ByThread || k.Indexing == ByData {
		addresses = k.Rows
	}
	if k.rowsInterleaved {
		stride *= k.Rows
	}
	for _, r := range rules {
		shape := addresses >= r.MinAddresses && (addresses == 1 || r.Advice == readcost.Global) && stride >= r.MinStride
		size := k.Reads*stride >= r.MinBytes && (r.MaxBytes == 0 || k.TableBytes() <= r.MaxBytes)
		if shape && size && r.Advice != readcost.Unknown {
			return r.Advice
		}
	}
	return readcost.Unknown
}

// RequireGoodAdvice holds inspect's advice, and the printed rule, to the kernels' times.
func RequireGoodAdvice(t *testing.T, kernels []Kernel, times map[uint64]Times, reads []inspect.Read, rules []answer.Rule) {
	t.Helper()
	var estimates, rule Score
	for _, k := range kernels {
		require.Contains(t, times, k.Seed)
		read := inspect.Read{Advice: readcost.Unknown}
		if i := slices.IndexFunc(reads, func(r inspect.Read) bool { return r.Kernel == k.Name() && r.Symbol == fmt.Sprint("table", k.Seed) }); i >= 0 {
			read = reads[i]
		}
		estimates.Add(k, times[k.Seed], read.Advice, read.Ratio)
		if advice := k.ruleFor(rules); advice != readcost.Unknown {
			rule.Add(k, times[k.Seed], advice, 0)
		}
	}
	t.Logf("inspect: %s\nThe rule: %s", &estimates, &rule)
	assert.LessOrEqual(t, estimates.MissRate(), 0.05)
	assert.Less(t, estimates.WorstLoss, 2.0)
	assert.Less(t, estimates.Error(0.5), 1.2)
	assert.Greater(t, rule.Kernels, len(kernels)/4, "the rule speaks of too few")
	assert.LessOrEqual(t, rule.MissRate(), 0.05)
}
