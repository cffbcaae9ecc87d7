package results

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// run is an Outcome before it is stored.
type run struct {
	device         [][]byte
	files          map[string]string
	stdout, stderr string
	unseen         []string
	indirect       bool
}

func encode[T any](values ...T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

// judge makes seven runs of the original and six of the variant, as tune does at least.
func judge(t *testing.T, c Comparison, program func(variant bool) run) Verdict {
	t.Helper()
	store, err := NewStore(filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	defer store.Close() //nolint:errcheck // it is temporary
	add := func(data []byte) Blob {
		b, err := store.Add(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
		require.NoError(t, err)
		return b
	}
	var all []Outcome
	for i := range 13 {
		r := program(i >= 7)
		o := Outcome{Unseen: r.unseen, Indirect: r.indirect, Stdout: add([]byte(r.stdout)), Stderr: add([]byte(r.stderr)), Files: map[string]Blob{}}
		for _, piece := range r.device {
			o.Device = append(o.Device, add(piece))
			o.Computed = o.Computed || !add(piece).Blank()
		}
		for name, content := range r.files {
			o.Files[name] = add([]byte(content))
		}
		all = append(all, o)
	}
	c.Store, c.Originals = store, all[:7]
	verdict, err := c.Judge(all[7:])
	require.NoError(t, err)
	return verdict
}

func either[T any](variant bool, original, changed T) T {
	if variant {
		return changed
	}
	return original
}

func TestWhatShowsAVariantRightOrWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	same := [][]byte{encode[float32](1.5, 2.5)}
	timing := func(v bool) string { return fmt.Sprintf("took %f ms\n", either(v, 8.0, 1)+random.Float64()/10) }
	shuffled := func(first int32) [][]byte {
		items := []int32{first, 100, 200, 300, 400, 500, 600, 700}
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return [][]byte{encode(items...)}
	}
	move, named := Comparison{SameHostCode: true}, Comparison{Named: []string{"out"}}
	out := func(content string) map[string]string { return map[string]string{"out": content} }
	for name, c := range map[string]struct {
		Comparison
		want    Status
		program func(v bool) run
	}{
		"timings, printed and logged": {want: Match, program: func(v bool) run { return run{device: same, stdout: timing(v), files: out(timing(v))} }},
		"an echo of the input alone":  {want: NotChecked, program: func(bool) run { return run{stdout: "1024\n", files: out("1024\n")} }},
		"only zeros":                  {want: NotChecked, program: func(bool) run { return run{device: [][]byte{make([]byte, 8)}} }},
		"a route that is not seen":    {want: NotChecked, program: func(bool) run { return run{device: same, unseen: []string{"cuIpc"}} }},
		"a named file":                {named, Match, func(v bool) run { return run{files: out(either(v, "1.000001 7\n", "1.000002 7\n"))} }},
		"a named file that is empty":  {named, NotChecked, func(bool) run { return run{files: out("")} }},
		"a file that is not named":    {want: Differ, program: func(v bool) run { return run{device: same, files: out(either(v, "1 2 3", "1 2 0"))} }},
		"a lost download":             {want: Differ, program: func(v bool) run { return run{device: either(v, slices.Repeat(same, 2), same)} }},
		"other downloads, same file": {named, Match, func(v bool) run {
			return run{device: either(v, slices.Repeat(same, 2), same), files: out("3")}
		}},
		"a velocity": {want: Differ, program: func(v bool) run {
			return run{stdout: fmt.Sprintf("max velocity %.3f m/s\n", either(v, 12.5, 0))}
		}},
		"a number that only the host changes": {want: NotChecked, program: func(v bool) run {
			return run{device: same, stdout: fmt.Sprintf("max velocity %.3f m/s\n", either(v, 12.5, 0))}
		}},
		"a coarse timing of a move": {move, Match, func(v bool) run { return run{device: same, stdout: either(v, "8 ms", "900 us")} }},
		"a varying price": {want: Differ, program: func(v bool) run {
			return run{device: [][]byte{encode(either(v, 10+random.Float64()/100, 0))}}
		}},
		"a varying price that stays": {want: Match, program: func(bool) run { return run{device: [][]byte{encode(10 + random.Float64()/100)}} }},
		"a varying price in a named file": {named, Differ, func(v bool) run {
			return run{files: out(fmt.Sprint(either(v, 10+random.Float64()/100, 0)))}
		}},
		"a price from reused managed memory": {want: NotChecked, program: func(v bool) run { return run{device: same, stdout: timing(v), indirect: true} }},
		"a failed test": {want: Differ, program: func(v bool) run {
			return run{device: same, stderr: timing(v) + either(v, "Test PASSED", "Test FAILED")}
		}},
		"a sign for a number": {want: Differ, program: func(v bool) run { return run{device: same, stdout: either(v, "cell 0", "cell #")} }},
		"a flag beside a float": {want: Differ, program: func(v bool) run {
			return run{device: [][]byte{append(encode[float32](1e9), encode(either[int32](v, 0, 1))...)}}
		}},
		"one float of a pair":  {want: Differ, program: func(v bool) run { return run{device: [][]byte{encode(either[float32](v, 1, 1.01), 2)}} }},
		"a NaN":                {want: Differ, program: func(v bool) run { return run{device: [][]byte{encode(either(v, 1.1, math.NaN()))}} }},
		"a long sum, one less": {want: Differ, program: func(v bool) run { return run{stdout: either(v, "18446744073709551615", "18446744073709551614")} }},
		"threads and a timed loop": {want: Match, program: func(bool) run {
			pieces := slices.Repeat([][]byte{{1}, {2, 3}}, 2+random.IntN(9))
			random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
			return run{device: pieces}
		}},
		"a build's date in a log": {move, NotChecked, func(v bool) run { return run{device: same, files: out(either(v, "10:31", "10:32"))} }},
		"integers that look like floats": {want: NotChecked, program: func(v bool) run {
			return run{device: [][]byte{encode(slices.Repeat([]uint32{either[uint32](v, 1_100_000_000, 1_100_000_100)}, 64)...)}}
		}},
		"halves, every other one wrong": {want: Differ, program: func(v bool) run {
			halves := make([]uint16, 4096)
			for i := range halves {
				halves[i] = 0x3c00 + uint16(i) + either(v, 0, uint16(1-i%2)*3)
			}
			return run{device: [][]byte{encode(halves...)}}
		}},
		"a list whose order rarely varies": {want: Match, program: func(v bool) run {
			items := []int32{100, 200, 300, 400, 500, 600}
			at := either(v, random.IntN(2), 4)
			items[at], items[at+1] = items[at+1], items[at]
			return run{device: [][]byte{encode(items...)}}
		}},
		"a list in any order":        {want: Match, program: func(bool) run { return run{device: shuffled(0)} }},
		"such a list with one wrong": {want: Differ, program: func(v bool) run { return run{device: shuffled(either[int32](v, 0, 1))} }},
		"two results that swap":      {want: Differ, program: func(v bool) run { return run{device: either(v, [][]byte{{1}, {2}}, [][]byte{{2}, {1}})} }},
	} {
		random = rand.New(rand.NewPCG(1, 2))
		verdict := judge(t, c.Comparison, c.program)
		assert.Equal(t, c.want, verdict.Status, "%s: %v", name, verdict)
	}
}

// field makes the data of a program whose type, size, scale and noise come from a seed.
type field struct {
	*rand.Rand
	kind   string
	values []float64
	noise  float64
}

func newField(seed uint64) field {
	f := field{Rand: rand.New(rand.NewPCG(seed, 3))}
	f.kind = []string{"float", "double", "int", "text"}[f.IntN(4)]
	f.noise = []float64{0, 0, 1e-7, 1e-3}[f.IntN(4)]
	scale := math.Pow10(f.IntN(13) - 6)
	if f.kind == "int" {
		scale = 1e5
	}
	f.values = make([]float64, 1<<f.IntN(12))
	for i := range f.values {
		f.values[i] = scale * math.Copysign(1+9*f.Float64(), f.NormFloat64())
	}
	return f
}

func (f field) run(change func(i int, value float64) float64) run {
	var data []byte
	for i, value := range f.values {
		value = change(i, value*(1+f.noise*f.NormFloat64()))
		data = append(data, map[string]func() []byte{
			"float":  func() []byte { return encode(float32(value)) },
			"double": func() []byte { return encode(value) },
			"int":    func() []byte { return encode(int32(value)) },
			"text":   func() []byte { return fmt.Appendf(nil, "%d,%g\n", i, float32(value)) },
		}[f.kind]()...)
	}
	if f.kind == "text" {
		return run{files: map[string]string{"out": string(data)}}
	}
	return run{device: [][]byte{data}}
}

func TestOneWrongValueIsNeverAMatchAndRoundingNeverRefused(t *testing.T) {
	const seeds = 200
	var refused, matched int
	for seed := range uint64(seeds) {
		f := newField(seed)
		c := Comparison{Named: either(f.kind == "text", nil, []string{"out"})}
		at := f.IntN(len(f.values))
		wrong := judge(t, c, func(v bool) run {
			return f.run(func(i int, value float64) float64 { return either(v && i == at, value, 1.1*value) })
		})
		require.NotEqual(t, Match, wrong.Status, "seed %d", seed)
		refused += either(wrong.Status == Differ, 0, 1)

		rounding := map[string]float64{"float": 1e-6, "double": 1e-14, "text": 1e-6}[f.kind]
		right := judge(t, c, func(v bool) run {
			return f.run(func(i int, value float64) float64 { return either(v, value, value*(1+rounding*math.Sin(float64(i+1)))) })
		})
		require.NotEqual(t, Differ, right.Status, "seed %d: %v", seed, right)
		matched += either(right.Status == Match, 0, 1)
	}
	t.Logf("of %d, %d wrong variants were refused and %d right ones verified", seeds, refused, matched)
	assert.Greater(t, refused, seeds*9/10)
	assert.Greater(t, matched, seeds*9/10)
}

func TestRandomSamplesCanOnlyBeShownWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for filled, want := range map[int]Status{1000: NotChecked, 500: Differ} {
		verdict := judge(t, Comparison{}, func(v bool) run {
			samples := make([]float32, 1000)
			for i := range either(v, 1000, filled) {
				samples[i] = random.Float32()
			}
			return run{device: [][]byte{encode(samples...)}}
		})
		assert.Equal(t, want, verdict.Status, verdict)
	}
}

func TestASmallDifferenceInSizeIsNotRoundedAway(t *testing.T) {
	d, err := new(Store).compareDevice([][]Blob{{{size: 16 << 20}}}, []Blob{{size: 16<<20 - 4}})
	require.NoError(t, err)
	assert.Equal(t, "16777212 B in 1 piece, where the original has 16 MiB in 1 piece", d.example)
}
