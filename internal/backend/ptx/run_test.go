package ptx

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/ffi/cudaerr"
)

func TestInstructions(t *testing.T) {
	for body, want := range map[string]uint32{
		"add.s32 %r1, -1, 2; shr.u32 %r0, %r1, 0;":                     1,
		"shl.b32 %r1, 3, 31; shr.u32 %r0, %r1, 31;":                    1,
		"shr.s32 %r0, -8, 40;":                                         math.MaxUint32,
		"shl.b32 %r0, 1, 32;":                                          0,
		"mul.hi.s32 %r0, -2, 0x40000000;":                              math.MaxUint32,
		"mad.hi.u32 %r0, 0x80000000, 6, 1;":                            4,
		"div.u32 %r0, 7, 0;":                                           math.MaxUint32,
		"div.s32 %r0, -7, 2;":                                          1<<32 - 3,
		"rem.s32 %r0, -7, 4;":                                          1<<32 - 3,
		"min.s32 %r1, -1, 1; max.u32 %r2, -1, 1; xor.b32 %r0,%r1,%r2;": 0,
		"abs.s32 %r0, -5;":                                             5,
		"bfe.u32 %r0, 0xabcd, 4, 8;":                                   0xbc,
		"bfe.s32 %r0, 0xabcd, 4, 8;":                                   0xffffffbc,
		"bfi.b32 %r0, 0x12, 0xffffffff, 8, 12;":                        0xfff012ff,
		"bfind.u32 %r0, 0x90;":                                         7,
		"bfind.shiftamt.u32 %r0, 0x90;":                                24,
		"brev.b32 %r0, 6;":                                             0x60000000,
		"clz.b32 %r1, 1; popc.b32 %r0, %r1;":                           5,
		"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8741;":                0xff774411,
		"shf.l.wrap.b32 %r0, 0xf0000000, 1, 36;":                       0x1f,
		"shf.r.clamp.b32 %r0, 5, 9, 40;":                               9,
		"lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x6a;":                        0x6a,
		"mov.b64 %rd1, {1, 2}; mov.b64 {_, %r0}, %rd1;":                2,
		"cvt.s32.s8 %r0, 0x180;":                                       0xffffff80,
		"cvt.rzi.s32.f32 %r0, 0f4F800000;":                             math.MaxInt32,
		"cvt.rzi.u32.f32 %r0, -2.5;":                                   0,
		"cvt.rni.s32.f32 %r0, 2.5;":                                    2,
		"cvt.sat.f32.f32 %r0, 2.5;":                                    0x3f800000,
		"cvt.rn.f32.s32 %r0, -2;":                                      0xc0000000,
		"cvt.rz.f32.f64 %r0, 0d3FFFFFFFFFFFFFFF;":                      0x3fffffff,
		"min.f32 %r0, 0f7FC00000, 2.0;":                                0x40000000,
		"sqrt.rn.f32 %r1, 4.0; neg.f32 %r0, %r1;":                      0xc0000000,
		"fma.rp.f32 %r0, 0f00800000, 0f00800000, 1.0;":                 0x3f800001,
		"setp.lt.s32 %p0, -1, 0; selp.b32 %r0, 3, 4, %p0;":             3,
		"setp.lo.u32 %p0, -1, 0; selp.b32 %r0, 3, 4, %p0;":             4,
		"setp.lt.f32 %p0, 0f7FC00000, 1.0; selp.b32 %r0, 3, 4, %p0;":   4,
		"setp.ltu.f32 %p0, 0f7FC00000, 1.0; @%p0 mov.u32 %r0, 3;":      3,
		"setp.eq.u32 %p0, 1, 2; setp.eq.and.u32 %p1|%p2, 1, 2, !%p0; @%p2 mov.u32 %r0, 3; @%p1 mov.u32 %r0, 4;": 3,
		"{ .reg .b32 %r0; mov.u32 %r0, 9; bra L; L: } { bra L; trap; L: } /* } */ add.u32 %r0, %r0, 1;":         1,
	} {
		assert.Equal(t, []uint32{want}, evaluate(t, 1, "", body), body)
	}
}

func TestWarpsAndBlocks(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want func(thread uint32) uint32
	}{
		"lanes loop unequally and meet again": {
			`L: add.u32 %r1, %r0, 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r1, %t; @%p0 bra L;
			activemask.b32 %r2; popc.b32 %r2, %r2; mad.lo.u32 %r0, %r2, 1000, %r0;`,
			func(i uint32) uint32 { return min(70-i&^31, 32)*1000 + i + 1 },
		},
		"a value set on one side leaves the other's alone": {
			"mov.u32 %r0, 5; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra L; mov.u32 %r0, 6; L:",
			func(i uint32) uint32 { return 5 + i&1 },
		},
		"a barrier orders warps, and does not wait for threads that ended": {
			`.shared .align 4 .b8 s[280]; mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %t;
			setp.ge.u32 %p0, %t, 40; @%p0 ret; bar.sync 0; mad.lo.s32 %r2, %t, -4, %r1; ld.shared.u32 %r0, [%r2+276];`,
			func(i uint32) uint32 { return (69 - i) * uint32(truth(i < 40)) },
		},
		"each thread has its own local memory": {
			".local .align 4 .b8 l[8]; st.local.u32 [l+4], %t; bar.sync 0; cvta.local.u64 %rd1, l; ld.u32 %r0, [%rd1+4];",
			func(i uint32) uint32 { return i },
		},
		"a signed load extends": {
			"sub.s32 %r1, 0, %t; st.global.u8 [%out], %r1; ld.global.s8 %r0, [%out];",
			func(i uint32) uint32 { return -i },
		},
		"an atomic counts every thread":   {"atom.global.inc.u32 %r0, [g], 49;", func(i uint32) uint32 { return i % 50 }},
		"one thread wins a swap":          {"atom.cas.b32 %r0, [g], 0, 8;", func(i uint32) uint32 { return 8 * min(i, 1) }},
		"a shuffle swaps neighbours":      {"shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;", func(i uint32) uint32 { return i ^ 1 }},
		"a shuffle stays in its segment":  {"shfl.sync.up.b32 %r0|%p0, %t, 1, 0x1800, -1;", func(i uint32) uint32 { return i - min(i%8, 1) }},
		"a vote is taken in its own warp": {"setp.eq.u32 %p0, %t, 33; vote.sync.any.pred %p1, %p0, -1; selp.b32 %r0, 1, 0, %p1;", func(i uint32) uint32 { return i / 32 & 1 }},
	} {
		want := make([]uint32, 70)
		for i := range want {
			want[i] = c.want(uint32(i))
		}
		assert.Equal(t, want, evaluate(t, len(want), ".global .u32 g;", c.body), name)
	}
}

func TestFusedMultiplyAddRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	fused := fusedSingle("")
	for range 200 {
		var d, a, b, c lanes
		for i := range d {
			// Short factors and a tiny addend put many sums next to a tie.
			a[i], b[i] = toBits(float32(4097+2*random.IntN(500))), toBits(float32(4097+2*random.IntN(500)))
			c[i] = toBits(float32(math.Ldexp(random.NormFloat64(), -random.IntN(80))))
		}
		fused.vector(&d, &a, &b, &c)
		for i := range d {
			exact := new(big.Float).SetPrec(300).SetFloat64(widen(a[i]) * widen(b[i]))
			want, _ := exact.Add(exact, big.NewFloat(widen(c[i]))).Float32()
			require.Equal(t, toBits(want), d[i])
			require.Equal(t, toBits(want), fused.scalar(a[i], b[i], c[i]))
		}
	}
}

func TestFaults(t *testing.T) {
	for body, want := range map[string]struct {
		kind cudaerr.Code
		text string
	}{
		"ld.global.u32 %r0, [%in];":                      {cudaerr.IllegalAddress, "4 bytes of global memory at 0x0"},
		"st.global.u32 [%out+4], %t;":                    {cudaerr.IllegalAddress, "global memory"},
		"ld.const.u32 %r0, [c+8];":                       {cudaerr.IllegalAddress, "constant memory at 0x8"},
		"ld.shared.u32 %r0, [%t];":                       {cudaerr.IllegalAddress, "shared memory"},
		"cvta.param.u64 %rd1, in; st.u32 [%rd1], 1;":     {cudaerr.IllegalAddress, "parameter memory"},
		"atom.global.add.u32 %r0, [%in], 1;":             {cudaerr.IllegalAddress, "global memory"},
		"ld.global.u32 %r0, [%out+2];":                   {cudaerr.MisalignedAddress, "not a multiple of 4"},
		"ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%out];": {cudaerr.MisalignedAddress, "not a multiple of 16"},
		"trap;":     {cudaerr.LaunchFailure, "trap"},
		"L: bra L;": {cudaerr.LaunchTimeout, "still running after 10s"},
		"L: bar.sync 0; setp.ne.u32 %p0, %t, 99; @%p0 bra L;": {cudaerr.LaunchTimeout, "still running"},
	} {
		r := newRig(t, DefaultConstL1Bytes, wrap(".const .b8 c[8];", body))
		var fault *Fault
		require.ErrorAs(t, r.try("k", 1, 40, r.alloc(4*40).Base, 0), &fault, body)
		assert.Equal(t, want.kind, fault.Code, body)
		assert.ErrorContains(t, fault, "kernel k: PTX line 9: ")
		assert.ErrorContains(t, fault, want.text)
	}
}

func TestAHugeGridTimesOut(t *testing.T) {
	r := newRig(t, DefaultConstL1Bytes, wrap("", "ret;"))
	assert.ErrorContains(t, r.try("k", math.MaxInt32, 1), "still running")
}

func TestDecodeNamesWhatItDoesNotKnow(t *testing.T) {
	for body, want := range map[string]string{
		"tex.2d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [t, {%r4}];": `unknown instruction "tex.2d.v4.s32.s32"`,
		"add.cc.u32 %r0, 1, 2;":                               `unknown instruction "add.cc.u32"`,
		"add.f16 %h0, %h1, %h2;":                              `unknown instruction "add.f16"`,
		"add.rz.f32 %r0, %r1, %r2;":                           `unknown instruction "add.rz.f32"`,
		"st.const.u32 [%in], 1;":                              `unknown instruction "st.const.u32"`,
		"call.uni f, ();":                                     `unknown instruction "call.uni"`,
		"{ .param .b32 param0; }":                             `unknown instruction "call"`,
		"mov.u32 %r0, %pm0;":                                  `unknown operand "%pm0"`,
		"mov.u32 %r8, 1;":                                     `unknown register "%r8"`,
		"mov.u32 %r0, dynamic;":                               "dynamic is dynamic shared memory",
		"bra nowhere;":                                        `unknown label "nowhere"`,
		"add.u32 %r0, 1;":                                     `expected ","`,
		"ld.global.v2.u32 {%r0}, [%in];":                      "1 registers do not make 8 bytes",
	} {
		r := newRig(t, DefaultConstL1Bytes, wrap(".extern .shared .b8 dynamic[];", body))
		assert.ErrorContains(t, r.try("k", 1, 1), "kernel k: PTX line 9: "+want)
	}
}

func TestLinking(t *testing.T) {
	const load = "ld.global.u32 %r0, [x];"
	owner := ".visible .global .u32 x = 7;"
	assert.Equal(t, []uint32{7}, newRig(t, DefaultConstL1Bytes, wrap(".extern .global .u32 x;", load), owner).results(1, 0))
	assert.Equal(t, []uint32{3}, newRig(t, DefaultConstL1Bytes, wrap(".global .u32 x = 3;", load), owner).results(1, 0))
	assert.Equal(t, []uint32{9}, evaluate(t, 1,
		".const .u8 pad; .const .u32 c[2] = {8, 9}; .global .u64 p = generic(c)+4; .func f() { ret; }",
		"ld.global.u64 %rd1, [p]; ld.u32 %r0, [%rd1];"))

	for want, texts := range map[string][]string{
		"extern variable x is defined nowhere": {".extern .global .u32 x;", ".global .u32 x;"},
		"x is defined twice":                   {owner, owner},
		"do not fit the bank":                  {".const .b8 a[65536];", ".const .b8 b;"},
		"the limit is 32764":                   {".entry k(.param .b8 p[32765]) {}"},
		`line 2: unknown directive ".texref"`:  {"\n.texref t;"},
		"names f, which is no variable":        {".global .u64 p = f;"},
		"never closed":                         {".entry k() {"},
		"too large":                            {".global .b8 a[1048576][1048576];"},
	} {
		_, err := Link(texts...)
		assert.ErrorContains(t, err, want)
	}
}

func TestWindowsLineEndsReadTheSame(t *testing.T) {
	text := strings.ReplaceAll(wrap("", "mov.u32 %r0, 4; // four"), "\n", "\r\n")
	assert.Equal(t, []uint32{4}, newRig(t, DefaultConstL1Bytes, text).results(1, 0))
}

// No text makes the interpreter panic or run for ever.
func FuzzRun(f *testing.F) {
	f.Add(wrap(".const .u32 c[2] = {1, 2};", "L: ld.const.v2.u32 {%r1, %r2}, [c]; setp.lt.u32 %p0, %t, %r1; @!%p0 bra L;"))
	f.Add(wrap(".shared .u32 s;", "atom.shared.add.u32 %r0, [s], 1; bar.sync 0; cvt.rn.f32.u32 %r1, %r0; shfl.sync.idx.b32 %r0, %r1, 3, 31, -1;"))
	f.Add(wrap(".global .u64 p = generic(p);", ".local .b8 l[4]; st.local.u8 [l+1], %h1; mov.b64 {%r1, %r2}, %in; { bfe.s64 %rd1, %in, 3, 4; }"))
	f.Fuzz(func(t *testing.T, text string) {
		program, err := Link(text)
		if err != nil || program.GlobalBytes > 1<<20 {
			return
		}
		r := newRig(t, CacheSetBytes, text)
		for _, k := range r.program.Kernels {
			if err := r.machine.Run(Launch{k, &r.instance, make([]byte, k.ParamBytes), 2, 33}); err != nil {
				assert.Contains(t, err.Error(), "PTX line")
			}
		}
	})
}
