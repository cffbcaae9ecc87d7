package suite

import (
	"cmp"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

const (
	// intrusionBytes is several times any GPU's L1.
	intrusionBytes = units.MiB
	// victimLines fit any first cache.
	victimLines = 16
)

// intruders holds the paths of kernels/read_sharing.cu, in order.
var intruders = []string{catalog.ArmGlobal, catalog.ArmLDG, catalog.ArmTexture}

// planReadSharing asks whether reads of one memory push another's lines out of
// their first cache. Global memory against itself shows that the test can tell.
func planReadSharing(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesSharing, "How much each kind of read evicts from the cached lines of one memory")
	for _, arm := range []string{catalog.ArmConstant, catalog.ArmGlobal} {
		victim := memoryNamed(memories, arm)
		for path, name := range intruders {
			intruder := memoryNamed(memories, name)
			c := readCase(victim, catalog.SeriesSharing)
			c.Axes = append(c.Axes, bench.Axis{Key: "by", Value: name})
			c.Panel, c.Arm, c.Label = arm, name, intruder.label
			c.Calls = append(c.Calls, cuda.CallCreateTextureObject)
			c.Skip = cmp.Or(p.API.Offers(cuda.CycleCounter), intruder.missing)
			c.Metrics, c.Samples = []bench.Metric{{Unit: catalog.UnitPushedOut, Better: result.Neutral}}, 2
			c.Prepare = func(e *bench.Env) (bench.Trial, error) { return prepareSharing(e, victim, path) }
			p.Add(c)
		}
	}
}

func prepareSharing(e *bench.Env, victim readMemory, path int) (bench.Trial, error) {
	victim.image, victim.kernel = kernels.ReadSharing, "sharing_"+victim.arm
	c, err := newChase(e, victim, workingSet(victimLines*victim.lineBytes(), victim.lineBytes(), victim.linkBytes()))
	if err != nil {
		return bench.Trial{}, err
	}
	words, err := e.Malloc(intrusionBytes)
	if err != nil {
		return bench.Trial{}, err
	}
	texture, err := textureOver(e, words, intrusionBytes)
	c.sweeps = false
	c.args = append(c.args, cuda.Uint32Arg(uint32(path)), cuda.PtrArg(words), texture, cuda.Uint32Arg(intrusionBytes/globalLineBytes))
	measure := func(r *bench.Reading) error {
		cold, warm, err := c.lap()
		// The two chases are as long, so what they differ by is their cold laps.
		saved := float64(c.device.word(wordCold)) - float64(c.device.word(timingWords+wordCold))
		r.Values[0] = 100 * min(max(1-saved/victimLines/(cold-warm), 0), 1)
		return err
	}
	return bench.Trial{Before: inTurn(c.before...), Measure: measure, Verify: c.verdict}, err
}
