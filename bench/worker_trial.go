package bench

import (
	"errors"

	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/sampler"
)

// prepareArm prepares the case, as the sampler takes it. It replays only where
// the parent's API says so, since that is the timing method that the results name.
func prepareArm(c Case, e *Env, api cuda.API) (sampler.Arm, error) {
	t, err := c.Prepare(e)
	if err != nil {
		return sampler.Arm{}, err
	}
	measures := len(c.Metrics) > 0
	if t.Verify == nil || (t.Measure != nil) != measures || (t.Run != nil) == measures {
		return sampler.Arm{}, errors.New("a Trial needs Verify, and either Run or, with Case.Metrics, Measure")
	}
	arm := sampler.Arm{
		Before: t.Before, Run: t.Run, After: t.After, Renew: t.Renew, Verify: t.Verify,
		Metrics: len(c.Metrics), Limit: max(c.Samples, 0),
	}
	if measures {
		var reading Reading
		arm.Measure = func(values []float64) (bool, error) {
			for i := range values {
				values[i] = NoValue()
			}
			reading = Reading{Values: values}
			err := t.Measure(&reading)
			return reading.Throttled, err
		}
	}
	if t.Replay && !measures && api.Replays {
		err = record(&arm, e.Runtime)
	}
	return arm, err
}

// record makes the arm replay its calls. It records the second run, since the
// first may make calls that no later one does, such as to load a module.
func record(arm *sampler.Arm, rt cuda.Runtime) error {
	unused := make([]float64, 1)
	if _, err := arm.Once(clock.Now, unused); err != nil {
		return err
	}
	recording := *arm
	recording.Run = func() (err error) {
		arm.Timed, err = rt.Record(arm.Run)
		return err
	}
	_, err := recording.Once(clock.Now, unused)
	return err
}
