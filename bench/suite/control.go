package suite

import (
	"errors"
	"hash/adler32"

	"gpubench/bench/experiment"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
)

// planControl declares the two cases that every run measures beside the others.
// Neither touches a device.
func planControl(p *experiment.Plan) {
	p.Method("The floor is two clock reads around an empty call into the library. Every host-timed figure includes it, " +
		"and it is never subtracted. The host work copies and checksums 4 KiB: when it moves between runs, the machine has changed speed.")
	p.Series(catalog.SeriesControl, "The harness and the host, with no device")
	p.Add(experiment.Case{
		Axes: []experiment.Axis{{Key: "work", Value: "floor"}}, Series: catalog.SeriesControl, Arm: catalog.ArmFloor,
		Label: "clock reads and an empty call", Spread: true, Prepare: prepareFloor,
	})
	p.Add(experiment.Case{
		Axes: []experiment.Axis{{Key: "work", Value: "host"}}, Series: catalog.SeriesControl, Arm: catalog.ArmHostWork,
		Label: "copy and checksum on the host", Spread: true, Prepare: prepareHostWork,
	})
}

func prepareFloor(e *experiment.Env) (experiment.Trial, error) {
	rt := e.Runtime
	return experiment.Trial{
		Run:    func() error { rt.Nop(); return nil },
		Replay: true,
		Verify: func() error { return nil }, // an empty call delivers nothing
	}, nil
}

func prepareHostWork(*experiment.Env) (experiment.Trial, error) {
	src, dst := make([]byte, 4*units.KiB), make([]byte, 4*units.KiB)
	var sum uint32
	return experiment.Trial{
		Renew: func() error { verify.Fill(src); return nil },
		Run: func() error {
			copy(dst, src)
			sum = adler32.Checksum(dst)
			return nil
		},
		Verify: func() error {
			if sum != adler32.Checksum(src) {
				return errors.New("the host's checksum is wrong")
			}
			return nil
		},
	}, nil
}
