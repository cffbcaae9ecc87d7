package ptx

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// rig is a machine with one program loaded. Its clock gains a second at every reading.
type rig struct {
	t        testing.TB
	program  *Program
	machine  *Machine
	instance Instance
	regions  []Region
}

func newRig(t testing.TB, constL1 int, texts ...string) *rig {
	t.Helper()
	program, err := Link(texts...)
	require.NoError(t, err)
	r := &rig{t: t, program: program}
	var now time.Duration
	r.machine = NewMachine(r, constL1, func() time.Duration { now += time.Second; return now })
	r.instance = Instance{r.alloc(program.ConstantBytes), r.alloc(program.GlobalBytes)}
	program.Initialize(&r.instance)
	return r
}

func (r *rig) Find(address uint64) Region {
	for _, region := range r.regions {
		if region.Slice(address, 1) != nil {
			return region
		}
	}
	return Region{}
}

func (r *rig) alloc(bytes int) Region {
	region := Region{uint64(len(r.regions)+1) << 32, make([]byte, bytes)}
	r.regions = append(r.regions, region)
	return region
}

func (r *rig) try(name string, blocks, threads int, args ...uint64) error {
	k := r.program.Kernel(name)
	require.NotNil(r.t, k, name)
	params := make([]byte, k.ParamBytes)
	for i, arg := range args {
		writeElement(params[k.Params[i].Offset:], k.Params[i].Bytes, arg)
	}
	return r.machine.Run(Launch{k, &r.instance, params, blocks, threads})
}

func (r *rig) run(name string, blocks, threads int, args ...uint64) {
	r.t.Helper()
	require.NoError(r.t, r.try(name, blocks, threads, args...))
}

func upload[T any](r *rig, values []T) Region {
	region := r.alloc(binary.Size(values))
	_, err := binary.Encode(region.Bytes, binary.LittleEndian, values)
	require.NoError(r.t, err)
	return region
}

func download[T any](r *rig, region Region) []T {
	values := make([]T, len(region.Bytes)/binary.Size(new(T)))
	_, err := binary.Decode(region.Bytes, binary.LittleEndian, values)
	require.NoError(r.t, err)
	return values
}

// wrap makes a kernel "k" of body, which finds the thread's number in %t and the
// second argument in %in. Unless the thread ends early, %r0 is then stored for it.
func wrap(declarations, body string) string {
	return ".version 8.8\n.target sm_50\n.address_size 64\n" + declarations + `
.visible .entry k(.param .u64 out, .param .u64 in) {
	.reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>, %t; .reg .b64 %rd<8>, %out, %in;
	ld.param.u64 %out, [out]; ld.param.u64 %in, [in];
	mov.u32 %t, %tid.x; mov.u32 %r0, 0; mad.wide.u32 %out, %t, 4, %out;
` + body + `
	st.global.u32 [%out], %r0;
}`
}

// results runs a wrapped kernel in one block and returns each thread's %r0.
func (r *rig) results(threads int, in uint64) []uint32 {
	r.t.Helper()
	out := r.alloc(4 * threads)
	r.run("k", 1, threads, out.Base, in)
	return download[uint32](r, out)
}

func evaluate(t *testing.T, threads int, declarations, body string) []uint32 {
	t.Helper()
	return newRig(t, DefaultConstL1Bytes, wrap(declarations, body)).results(threads, 0)
}
