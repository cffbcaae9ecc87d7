package sampler

import (
	"hash/adler32"
	"math"

	"gpubench/internal/stat"
)

var paceData [1024]byte

// HostLoop is half a microsecond of work that needs only the processor. Its time
// follows the host's speed as a copy call's does.
func HostLoop() { paceData[0] = byte(adler32.Checksum(paceData[:])) }

// trimmedMean is the mean of the middle three fifths, to a tenth, or 0 for no
// values. A processor's speed moves in steps, between which a median would jump.
func trimmedMean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return math.Round(10*stat.TrimmedMean(values)) / 10
}
