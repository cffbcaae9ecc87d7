package bench

import (
	"errors"
	"hash/adler32"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
)

// control is the experiment that every run measures beside the others.
var control = Experiment{Name: catalog.Control, Plan: planControl}

// planControl declares two cases, of which neither touches a device.
func planControl(p *Plan) {
	p.Method("The first case is an empty call into the library between two reads of the clock. Every time that is taken on the host includes " +
		"this overhead, which is never subtracted. The second copies and checksums 4 KiB on the CPU: if its time differs between two runs, so did the host's speed.")
	p.Series(catalog.SeriesControl, "The overhead of timing, and the host's speed")
	p.Add(Case{
		Axes: []Axis{{Key: "work", Value: "floor"}}, Series: catalog.SeriesControl, Arm: catalog.ArmFloor,
		Label: "clock reads and an empty call", Spread: true, Prepare: prepareFloor,
	})
	p.Add(Case{
		Axes: []Axis{{Key: "work", Value: "host"}}, Series: catalog.SeriesControl, Arm: catalog.ArmHostWork,
		Label: "copy and checksum on the host", Spread: true, Prepare: prepareHostWork,
	})
}

func prepareFloor(e *Env) (Trial, error) {
	rt := e.Runtime
	return Trial{
		Run:    func() error { rt.Nop(); return nil },
		Replay: true,
		Verify: func() error { return nil }, // an empty call delivers nothing
	}, nil
}

func prepareHostWork(*Env) (Trial, error) {
	src, dst := make([]byte, 4*units.KiB), make([]byte, 4*units.KiB)
	var sum uint32
	return Trial{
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
