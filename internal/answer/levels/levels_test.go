package levels

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gonum "gonum.org/v1/gonum/stat"

	"gpubench/internal/testing/testenv"
)

// staircase has two points an octave from 512 B to 64 MiB, with edges at 32 KiB
// and 2 MiB.
func staircase() []Point {
	var curve []Point
	for octave := 512; octave < 64<<20; octave *= 2 {
		for _, bytes := range []int{octave, octave * 3 / 2} {
			p := Point{bytes, 500}
			if bytes <= 32<<10 {
				p.Latency = 30
			} else if bytes <= 2<<20 {
				p.Latency = 200
			}
			curve = append(curve, p)
		}
	}
	return curve
}

func TestStaircase(t *testing.T) {
	assert.EqualExportedValues(t, []Level{
		{From: 512, Bytes: 32 << 10, Latency: 30, Edge: true, Next: 48 << 10},
		{From: 48 << 10, Bytes: 2 << 20, Latency: 200, Edge: true, Next: 3 << 20},
		{From: 3 << 20, Bytes: 48 << 20, Latency: 500},
	}, Find(staircase()))
}

func TestNoiseAndSpikesMoveNoEdge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		curve := staircase()
		for i := range curve {
			curve[i].Latency *= 1 + 0.06*(random.Float64()-0.5)
		}
		spike := []int{0, 1, 5, 9, 15, 20, 28}[random.IntN(7)]
		curve[spike].Latency *= 5
		random.Shuffle(len(curve), func(i, j int) { curve[i], curve[j] = curve[j], curve[i] })
		given := slices.Clone(curve)

		found := Find(curve)
		require.Len(t, found, 3, "%v", curve)
		require.Equal(t, []int{32 << 10, 2 << 20}, []int{found[0].Bytes, found[1].Bytes})
		require.Equal(t, given, curve)
	}
}

func TestShortCurves(t *testing.T) {
	for name, test := range map[string]struct {
		curve []Point
		want  []Level
	}{
		"empty":     {},
		"unusable":  {curve: []Point{{0, 3}, {512, math.NaN()}, {1024, -1}, {2048, math.Inf(1)}}},
		"one point": {[]Point{{512, 30}}, []Level{{From: 512, Bytes: 512, Latency: 30}}},
		"flat":      {[]Point{{512, 30}, {1024, 30}, {2048, 31}}, []Level{{From: 512, Bytes: 2048, Latency: 30}}},
		"rising at its end": {
			[]Point{{512, 30}, {1024, 30}, {2048, 60}},
			[]Level{{From: 512, Bytes: 1024, Latency: 30, Edge: true, Next: 2048}},
		},
		"a soft edge": {
			[]Point{{128, 4}, {192, 4}, {256, 4}, {384, 5.5}, {512, 9}, {768, 13}, {1024, 17}, {2048, 17}},
			[]Level{{From: 128, Bytes: 512, Latency: 4, Edge: true, Next: 768}, {From: 1024, Bytes: 2048, Latency: 17}},
		},
		"a long rise": {
			[]Point{{128, 4}, {192, 4}, {256, 8}, {384, 10}, {512, 12}, {768, 14}, {1024, 17}, {2048, 17}},
			[]Level{{From: 128, Bytes: 384, Latency: 4, Edge: true, Next: 512}, {From: 1024, Bytes: 2048, Latency: 17}},
		},
		"an edge after the first point": {
			[]Point{{512, 30}, {576, 90}, {1024, 90}},
			[]Level{{From: 512, Bytes: 512, Latency: 30, Edge: true, Next: 576}, {From: 576, Bytes: 1024, Latency: 90}},
		},
	} {
		assert.EqualExportedValues(t, test.want, Find(test.curve), name)
	}
}

// These are PoCL's curves on a busy AMD EPYC with 32 KiB of L1 and 512 KiB of L2.
func TestNoisyCurvesOfARealCPU(t *testing.T) {
	kib := []int{8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384}
	for name, test := range map[string]struct {
		ns []float64
		l2 int
	}{
		"a quiet spell": {
			[]float64{1.3, 1.24, 1.28, 1.32, 1.34, 3.92, 3.89, 4.01, 3.94, 4.03, 4.09, 6.83, 9.97, 13.8, 14.3, 15.7, 16.4, 92.8, 101, 127, 123, 89.4, 99.7}, 512,
		},
		"L3 is never flat": {
			[]float64{1.36, 1.32, 1.39, 1.41, 1.43, 4.2, 4.31, 4.37, 4.2, 4.1, 6.53, 8.44, 11.3, 14.4, 16.6, 20.6, 59.1, 145, 132, 153, 167, 160, 146}, 512,
		},
		"L2 fills early": {
			[]float64{1.33, 1.35, 1.31, 1.33, 1.34, 4.08, 4.18, 4.23, 4.34, 7.06, 9.74, 12.8, 14, 16.3, 16.6, 18.5, 20.8, 124, 102, 141, 153, 151, 148}, 256,
		},
	} {
		var curve []Point
		for i, ns := range test.ns {
			curve = append(curve, Point{kib[i] << 10, ns})
		}
		found := Find(curve)
		require.Greater(t, len(found), 2, name)
		assert.Equal(t, []int{32, test.l2}, []int{found[0].Bytes >> 10, found[1].Bytes >> 10}, name)
	}
}

func TestAnyCurveGivesOrderedLevels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		curve := make([]Point, 1+random.IntN(20))
		for i := range curve {
			curve[i] = Point{64 << random.IntN(12), float64(10 + random.IntN(30))}
		}
		found := Find(curve)
		require.NotEmpty(t, found)
		for i, l := range found {
			require.LessOrEqual(t, l.From, l.Bytes)
			if i > 0 {
				require.True(t, found[i-1].Edge)
				require.Less(t, found[i-1].Bytes, l.From)
				require.Less(t, found[i-1].Latency, l.Latency)
			}
		}
	}
}

// fieldRows returns the lines of a file that hold nothing but numbers.
func fieldRows(t *testing.T, elements ...string) [][]float64 {
	text, err := os.ReadFile(testenv.FieldData(t, elements...))
	require.NoError(t, err)
	var rows [][]float64
	for line := range strings.Lines(string(text)) {
		var row []float64
		fields := strings.Fields(strings.ReplaceAll(line, ",", " "))
		for _, field := range fields {
			if v, err := strconv.ParseFloat(field, 64); err == nil {
				row = append(row, v)
			}
		}
		if len(row) > 0 && len(row) == len(fields) {
			rows = append(rows, row)
		}
	}
	return rows
}

func TestConstantCacheOfRealGPUs(t *testing.T) {
	for _, gpu := range []string{"tesla-v100-pcie-16gb", "a100-pcie-40gb", "h100-80gb-hbm3"} {
		t.Run(gpu, func(t *testing.T) {
			var curve []Point
			for _, row := range fieldRows(t, "mt4g", gpu, "constant-l1-size.txt") {
				curve = append(curve, Point{int(row[0]), gonum.Mean(row[1:], nil)})
			}
			first := Find(curve)[0]
			assert.True(t, first.Edge)
			assert.Equal(t, 2048, first.Bytes)
		})
	}
}

func TestGlobalLevelsOfRealGPUs(t *testing.T) {
	for file, want := range map[string]struct{ cycles, kib []float64 }{
		"v100.txt":    {[]float64{28, 212, 434}, []float64{120, 6 << 10}},
		"a100_80.txt": {[]float64{33, 206, 406, 553}, []float64{152, 19 << 10, 38 << 10}},
	} {
		t.Run(file, func(t *testing.T) {
			var curve []Point
			for _, row := range fieldRows(t, "gpu-benches", file) {
				curve = append(curve, Point{int(row[2] * 1024), row[5]})
			}
			var cycles, kib []float64
			for _, l := range Find(curve) {
				cycles = append(cycles, l.Latency)
				if l.Edge {
					kib = append(kib, float64(l.Bytes)/1024)
				}
			}
			t.Logf("%v cycles, with edges at %.0f KiB", cycles, kib)
			assert.InEpsilonSlice(t, want.cycles, cycles, 0.03)
			assert.InEpsilonSlice(t, want.kib, kib, 0.05)

			coarse := Find(twoPointsAnOctave(curve))
			require.Len(t, coarse, len(want.cycles), "on the grid that Read uses")
			for i, l := range coarse {
				assert.InEpsilon(t, want.cycles[i], l.Latency, 0.08)
			}
		})
	}
}

func twoPointsAnOctave(curve []Point) []Point {
	var coarse []Point
	for octave := 2 << 10; octave < 192<<20; octave *= 2 {
		for _, bytes := range []int{octave, octave * 3 / 2} {
			coarse = append(coarse, curve[slices.IndexFunc(curve, func(p Point) bool { return p.Bytes >= bytes })])
		}
	}
	return coarse
}

func TestNarrowFindsAnEdgeBetweenPoints(t *testing.T) {
	const line, size = 128, 1733 * 128
	asked := 0
	latency := func(bytes int) (float64, error) {
		asked++
		if asked == -1 {
			return 100, nil // the search's first answer is disturbed
		}
		return map[bool]float64{true: 30, false: 280}[bytes <= size], nil
	}
	var curve []Point
	for bytes := 16 << 10; bytes <= 2<<20; bytes *= 2 {
		cycles, _ := latency(bytes)
		curve = append(curve, Point{bytes, cycles})
	}
	asked = -2
	found, err := Find(curve)[0].Narrow(line, latency)
	require.NoError(t, err)
	assert.LessOrEqual(t, found, size)
	assert.InEpsilon(t, size, found, 0.01)
	assert.Less(t, asked, 12)
}

func TestNames(t *testing.T) {
	l1, near, far := Level{From: 512, Bytes: 192 << 10, Edge: true}, Level{From: 384 << 10, Bytes: 24 << 20, Edge: true}, Level{From: 32 << 20, Bytes: 48 << 20, Edge: true}
	dram := Level{From: 64 << 20, Bytes: 192 << 20}
	assert.Equal(t, []string{"L1", "near L2", "far L2", "DRAM"}, Names([]Level{l1, near, far, dram}, 50<<20))
	assert.Equal(t, []string{"L1", "L2", "DRAM"}, Names([]Level{l1, near, dram}, 24<<20))
	assert.Equal(t, []string{"L2", "DRAM"}, Names([]Level{near, dram}, 24<<20), "global loads that pass L1 by")
	assert.Equal(t, []string{"L1", "L2"}, Names([]Level{l1, {From: 384 << 10, Bytes: 16 << 20}}, 4<<20), "a sweep that ends early")
	assert.Equal(t, []string{"level 1", "level 2", "level 3", "DRAM"}, Names([]Level{l1, l1, near, dram}, 50<<20))
}
