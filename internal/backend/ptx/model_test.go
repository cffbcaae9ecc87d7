package ptx

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// lap returns the cycles of each load in the second of two laps over the lines
// of a working set. The threads' addresses lie stride bytes apart.
func lap(t *testing.T, constL1 int, load string, bytes, threads, stride int) float64 {
	base := "0"
	if load != "ld.const" && load != "ld.shared" {
		base = "%in"
	}
	r := newRig(t, constL1, wrap(".const .b8 c[65536];", fmt.Sprintf(`
		.shared .b8 s[4096];
		mov.u32 %%r3, 0;
	Lap:
		mad.wide.u32 %%rd1, %%t, %d, %s; add.u64 %%rd2, %%rd1, %d;
		mov.u32 %%r0, 0;
	Line:
		mov.u32 %%r1, %%clock; %s.u32 %%r4, [%%rd1]; mov.u32 %%r2, %%clock;
		sub.u32 %%r2, %%r2, %%r1; add.u32 %%r0, %%r0, %%r2;
		add.u64 %%rd1, %%rd1, %d; setp.lt.u64 %%p0, %%rd1, %%rd2; @%%p0 bra Line;
		add.u32 %%r3, %%r3, 1; setp.lt.u32 %%p0, %%r3, 2; @%%p0 bra Lap;`, stride, base, bytes, load, LineBytes)))
	return float64(r.results(threads, r.alloc(bytes+threads*stride).Base)[0])/float64(bytes/LineBytes) - ClockCycles
}

func TestEachLevelHasItsSizeAndLatency(t *testing.T) {
	for _, c := range []struct {
		load   string
		bytes  int
		cycles float64
	}{
		{"ld.const", DefaultConstL1Bytes, ConstL1Cycles},
		{"ld.const", 2 * DefaultConstL1Bytes, ConstL2Cycles},
		{"ld.const", ConstL2Bytes, ConstL2Cycles},
		{"ld.shared", 4096, SharedCycles},
		{"ld.global", L1Bytes, L1Cycles},
		{"ld.global.nc", L1Bytes, L1Cycles},
		{"ld", L1Bytes, L1Cycles},
		{"ld.global.cg", L1Bytes, L2Cycles},
		{"ld.global", 2 * L1Bytes, L2Cycles},
		{"ld.global", L2Bytes, L2Cycles},
		{"ld.global", 2 * L2Bytes, DRAMCycles},
	} {
		assert.Equal(t, c.cycles, lap(t, DefaultConstL1Bytes, c.load, c.bytes, 1, 0), "%+v", c)
	}
}

func TestTheFirstConstantCacheEndsWhereItIsSet(t *testing.T) {
	for _, bytes := range []int{256, 1024, 2048, 2304, 4096, 8192} {
		assert.Equal(t, float64(ConstL1Cycles), lap(t, bytes, "ld.const", bytes, 1, 0))
		assert.Greater(t, lap(t, bytes, "ld.const", bytes+LineBytes, 1, 0), float64(ConstL1Cycles))
	}
}

func TestOnlyConstantReadsAreSerialised(t *testing.T) {
	for _, threads := range []int{1, 2, 7, 32} {
		assert.Equal(t, float64(threads*ConstL1Cycles), lap(t, DefaultConstL1Bytes, "ld.const", 512, threads, 4))
		assert.Equal(t, float64(ConstL1Cycles), lap(t, DefaultConstL1Bytes, "ld.const", 512, threads, 0))
		assert.Equal(t, float64(SharedCycles), lap(t, DefaultConstL1Bytes, "ld.shared", 512, threads, 4))
		assert.Equal(t, float64(L1Cycles+(threads-1)*ExtraLineCycles), lap(t, DefaultConstL1Bytes, "ld.global", 512, threads, LineBytes))
	}
}

func TestOnlyL2OutlivesAKernel(t *testing.T) {
	for _, load := range []string{"ld.global.u32 %r3, [%in];", "ld.const.u32 %r3, [%r0];"} {
		r := newRig(t, DefaultConstL1Bytes, wrap(".const .u32 c;", "mov.u32 %r1, %clock;"+load+"mov.u32 %r2, %clock; sub.u32 %r0, %r2, %r1;"))
		in := r.alloc(4).Base
		assert.Equal(t, []uint32{DRAMCycles + ClockCycles}, r.results(1, in))
		assert.Equal(t, []uint32{L2Cycles + ClockCycles}, r.results(1, in))
	}
}

func TestTheTimerFollowsTheCycles(t *testing.T) {
	const span = 1_000_000 // ns, which makes the 32-bit clock wrap
	cycles := evaluate(t, 1, "", fmt.Sprintf(`
		mov.u64 %%rd1, %%globaltimer; mov.u32 %%r1, %%clock; add.u64 %%rd1, %%rd1, %d;
	L:	mov.u64 %%rd2, %%globaltimer; setp.lt.u64 %%p0, %%rd2, %%rd1; @%%p0 bra L;
		mov.u32 %%r2, %%clock; sub.u32 %%r0, %%r2, %%r1;`, span))
	assert.InDelta(t, ClockKHz*span/1_000_000, cycles[0], TimerCycles+ClockCycles)
}
