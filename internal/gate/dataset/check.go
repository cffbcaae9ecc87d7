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
	const mostMachine = 150 // the logarithm of the widest ratio of two values
	switch {
	case s.Name == "" || s.Unit == "" || len(s.Values) == 0:
		return errors.New(": needs a name, a unit and values")
	case s.Better != result.Lower && s.Better != result.Higher && s.Better != result.Neutral:
		return fmt.Errorf(".better: %s is not lower, higher or neutral", textfile.Excerpt(string(s.Better)))
	case s.Spread != nil && (!s.Spread.usable() || len(s.Values) > 1):
		return errors.New(".spread: must be that of one mean of several samples")
	case s.Pairing != nil && !InRange(s.Pairing.BaseTime), math.Abs(s.Machine) > mostMachine:
		return errors.New(": holds a number that is not of a usable size")
	case s.Pairing != nil && len(s.Pairing.Paces) > 0 &&
		(len(s.Pairing.Paces) != len(s.Values) || slices.ContainsFunc(s.Pairing.Paces, unusablePace)):
		return errors.New(".pairing.paces: must hold a positive time for each value")
	}
	if j := slices.IndexFunc(s.Values, func(v float64) bool { return !InRange(v) }); j >= 0 {
		return fmt.Errorf(".values[%d]: %g is not of a usable size", j, s.Values[j])
	}
	return nil
}
