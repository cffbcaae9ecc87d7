// Package ordinary writes CUDA kernels such as people write, each from a seed,
// and a program that times each with its table in either memory. They share no
// code with the suite's kernels, so they can judge advice that comes from those.
package ordinary

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// Loop is how a kernel goes through its table.
type Loop int

// The forms of loop.
const (
	Unrolled Loop = iota
	// Counted has a bound that the compiler knows, and Rolled is the same under "#pragma unroll 1".
	Counted
	Rolled
	// Open takes its bound from a parameter.
	Open
)

// Indexing is who chooses the row of the table that a thread reads.
type Indexing int

// The ways of indexing. With Everyone, the table has one row.
const (
	Everyone Indexing = iota
	ByBlock
	ByWarp
	ByThread
	ByData
)

// Element is the type of a table's entries.
type Element struct {
	Name  string
	Bytes int
	// scalar is the type that the kernel computes in, and members are the entry's parts.
	scalar  string
	members []string
}

var (
	whole    = []string{""}
	elements = []Element{
		{"float", 4, "float", whole}, {"float", 4, "float", whole}, {"float", 4, "float", whole}, {"float", 4, "float", whole},
		{"double", 8, "double", whole}, {"double", 8, "double", whole},
		{"unsigned", 4, "unsigned", whole}, {"unsigned", 4, "unsigned", whole},
		{"unsigned char", 1, "unsigned", whole}, {"unsigned short", 2, "unsigned", whole},
		{"float2", 8, "float", []string{".x", ".y"}}, {"float4", 16, "float", []string{".x", ".y", ".z", ".w"}},
	}

	// Each statement folds the table's value v into y. x is the thread's input, and near[k] a neighbour's.
	floatSteps = []string{
		"y = y * x + v;", "y = y * x + v;", "y = y * T(0.5) + v;", "y += near[k] * v;", "y += x * v, x += T(0.25);",
		"y = min(y, (x - v) * (x - v));", "y += __expf(float(x * v));", "y += v > x ? v : x;",
	}
	integerSteps = []string{
		"y = y * 31 + v;", "y = (y << 5 | y >> 27) ^ v;", "y += near[k] * v;", "y += __popc(x ^ v);", "y = (y ^ v) * 16777619u;", "y += v < x;",
	}
)

// Kernel is an element-wise kernel that reads one table.
type Kernel struct {
	Seed    uint64
	Element Element
	// A thread reads Reads entries, Stride entries apart, from one of Rows rows.
	Reads, Stride, Rows int
	Loop                Loop
	Indexing            Indexing

	step string
	// workEach and workAfter count the steps of other arithmetic after each read, and after all.
	workEach, workAfter int
	// rowsInterleaved puts the rows' entries side by side.
	rowsInterleaved bool
	// items is how many elements a thread works on, and threads the size of a block.
	items, threads int
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// New draws the kernel of a seed.
func New(seed uint64) Kernel {
	const maxTableBytes = 32 << 10
	random := rand.New(rand.NewPCG(seed, 0x7ab1e))
	for {
		k := draw(random)
		if k.Seed = seed; k.TableBytes() <= maxTableBytes {
			return k
		}
	}
}

func draw(random *rand.Rand) Kernel {
	k := Kernel{
		Element:  pick(random, elements...),
		Reads:    int(math.Round(4 * math.Pow(2, 6*random.Float64()))),
		Stride:   pick(random, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 8, 12, 16, 17, 24, 32, 48, 64, 65, 128, 256),
		Rows:     1,
		Loop:     pick(random, Unrolled, Unrolled, Unrolled, Counted, Counted, Rolled, Open, Open, Open),
		Indexing: pick(random, Everyone, Everyone, Everyone, Everyone, Everyone, Everyone, ByBlock, ByWarp, ByThread, ByData),

		workEach:        pick(random, 0, 0, 0, 0, 1, 2, 6),
		workAfter:       pick(random, 0, 0, 0, 16, 64, 256),
		rowsInterleaved: random.IntN(2) == 0,
		items:           pick(random, 1, 1, 1, 4),
		threads:         pick(random, 128, 256, 256, 512),
	}
	if random.IntN(2) == 0 {
		k.Reads = 1 << int(math.Round(math.Log2(float64(k.Reads))))
	}
	if k.Indexing != Everyone {
		k.Rows = pick(random, 2, 2, 4, 8, 16, 32)
	}
	if k.step = pick(random, floatSteps...); k.Element.scalar == "unsigned" {
		k.step = pick(random, integerSteps...)
	}
	return k
}

// Name is the kernel's name in the source.
func (k Kernel) Name() string { return fmt.Sprint("kernel", k.Seed) }

// TableBytes is the size of its table.
func (k Kernel) TableBytes() int { return k.Reads * k.Stride * k.Rows * k.Element.Bytes }

func (k Kernel) String() string {
	return fmt.Sprintf("%s (%d of %s, stride %d, %s, %d rows %s, %q)", k.Name(), k.Reads, k.Element.Name, k.Stride,
		[]string{"unrolled", "counted", "rolled", "open"}[k.Loop], k.Rows,
		[]string{"for everyone", "by block", "by warp", "by thread", "by data"}[k.Indexing], k.step)
}

func (k Kernel) index() string {
	switch {
	case k.Indexing == Everyone:
		return fmt.Sprintf("k * %d", k.Stride)
	case k.rowsInterleaved:
		return fmt.Sprintf("k * %d + row", k.Stride*k.Rows)
	}
	return fmt.Sprintf("row * %d + k * %d", k.Reads*k.Stride, k.Stride)
}

func (k Kernel) otherWork(steps int) string {
	step := "z = z * z + x;"
	if k.Element.scalar == "unsigned" {
		step = "z = z * z + (z >> 3);"
	}
	return strings.Repeat(step, steps)
}

// Source is the kernel and its table, which is declared with the macro MEMORY.
func (k Kernel) Source() string {
	row := []string{Everyone: "0", ByBlock: "blockIdx.x", ByWarp: "threadIdx.x / 32", ByThread: "threadIdx.x", ByData: "keys[i]"}[k.Indexing]
	pragma := []string{Unrolled: `_Pragma("unroll")`, Rolled: `_Pragma("unroll 1")`, Open: ""}[k.Loop]
	bound := fmt.Sprint(k.Reads)
	if k.Loop == Open {
		bound = "count"
	}
	var body strings.Builder
	for _, member := range k.Element.members {
		fmt.Fprintf(&body, "{ T v = entry%s; %s } ", member, k.step)
	}
	each := "if (i < n)"
	if k.items > 1 {
		each = "for (; i < n; i += gridDim.x * blockDim.x)"
	}
	return fmt.Sprintf(`MEMORY %[1]s table%[3]d[%[2]d];
extern "C" __global__ void kernel%[3]d(const %[4]s* in, const unsigned* keys, %[4]s* out, int n, int count) {
  using T = %[4]s;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  %[5]s {
    const T* near = in + i;
    const unsigned row = %[6]s %% %[7]d;
    T x = in[i], y = x + 1, z = x;
    %[8]s for (int k = 0; k < %[9]s; k++) {
      const %[1]s entry = table%[3]d[%[10]s];
      %[11]s%[12]s
    }
    %[13]s
    out[i] = y + z;
  }
}
`, k.Element.Name, k.TableBytes()/k.Element.Bytes, k.Seed, k.Element.scalar, each, row, k.Rows, pragma, bound, k.index(),
		body.String(), k.otherWork(k.workEach), k.otherWork(k.workAfter))
}
