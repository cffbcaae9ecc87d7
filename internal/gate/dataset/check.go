package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/textfile"
)

// Check returns an error, which begins with the JSON key at fault, unless a set
// that was read from its JSON form is one that Read could have made.
func (s *Set) Check() error {
	switch {
	case s.Target.Backend == origin.Emu && !s.Target.Emulated:
		return errors.New(`target.emulated: must be true, since the back end is "emu"`)
	case len(s.Series) == 0 && len(s.Failures) == 0:
		return errors.New("series: is missing")
	}
	for i := range s.Series {
		if err := s.Series[i].check(); err != nil {
			return fmt.Errorf("series[%d]%w", i, err)
		}
	}
	return nil
}

func (s *Series) check() error {
	switch {
	case s.Name == "" || s.Unit == "" || len(s.Values) == 0:
		return errors.New(": needs a name, a unit and values")
	case s.Better != result.Lower && s.Better != result.Higher && s.Better != result.Neutral:
		return fmt.Errorf(".better: %s is not lower, higher or neutral", textfile.Excerpt(string(s.Better)))
	case s.Pairing != nil && !InRange(s.Pairing.BaseTime):
		return errors.New(".pairing.base_time: is not of a usable size")
	}
	for _, sample := range append(s.Samples(), s.Gains...) {
		if err := sample.check(); err != nil {
			return err
		}
	}
	return nil
}

func (s Sample) check() error {
	const maxMachine = 150 // the logarithm of the widest ratio of two values
	switch {
	case len(s.Values) == 0:
		return errors.New(": has a run with no values")
	case s.Spread != nil && (!s.Spread.usable() || len(s.Values) > 1):
		return errors.New(".spread: must be that of one centre of several samples")
	case math.Abs(s.Machine) > maxMachine:
		return errors.New(".machine: is not of a usable size")
	case len(s.Paces) > 0 && (len(s.Paces) != len(s.Values) || slices.ContainsFunc(s.Paces, unusablePace)):
		return errors.New(".paces: must hold a positive time for each value")
	}
	if j := slices.IndexFunc(s.Values, func(v float64) bool { return !InRange(v) }); j >= 0 {
		return fmt.Errorf(".values[%d]: %g is not of a usable size", j, s.Values[j])
	}
	return nil
}
