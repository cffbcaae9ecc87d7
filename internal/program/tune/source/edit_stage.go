package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Stage has each block copy a table to shared memory at the kernel's start, and read it there.
// The table must be aligned, no kernel may write it, and its address must go nowhere.
type Stage struct {
	Symbol
	// Kernels are those that the machine code shows to read it.
	Kernels []string
}

// staging takes the table, its twin, and the twin's type.
const staging = `static __shared__ __align__(16) %[3]s %[2]s;

// All threads of a block must call this before any reads %[2]s.
static __device__ inline void stage_%[1]s() {
  const unsigned piece = sizeof %[1]s %% 16 ? 1 : 16;
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  for (unsigned at = thread; at < sizeof %[1]s / piece; at += threads)
    memcpy((char *)&%[2]s + at * piece, (const char *)&%[1]s + at * piece, piece);
  __syncthreads();
}`

func (s Stage) splices(p *Project) ([]splice, error) {
	t, err := p.twinOf(s.Symbol, "_shared")
	if err != nil {
		return nil, err
	}
	kernels, err := t.kernels()
	if err != nil {
		return nil, err
	}
	for _, name := range s.Kernels {
		if !slices.ContainsFunc(kernels, func(fn *function) bool { return fn.name == lastWord(Bare(name)) }) {
			return nil, fmt.Errorf("the source does not show how %s comes to read it", name)
		}
	}
	kind := "decltype(" + t.word + ")"
	if p.ReadOnly(s.Symbol) || len(t.branches) > 1 {
		kind = "std::remove_const<" + kind + ">::type"
	}
	splices := append(slices.Clone(t.renames), t.declare(fmt.Sprintf(staging, t.word, t.name, kind)))
	call := strings.TrimSuffix(s.Name, t.word) + "stage_" + t.word + "();"
	for _, fn := range kernels {
		if !t.reaches(fn) {
			return nil, errors.New("a kernel that may read it stands outside the #if that declares it")
		}
		if usesDynamicSharedMemory(fn.file) {
			return nil, errors.New("its kernels may use dynamic shared memory, for which another input could then find no room")
		}
		splices = append(splices, fn.beginWith(call))
	}
	return splices, nil
}

// kernels returns every kernel from which a chain of names leads to a reader. C++ has other ways to a
// function, which only the machine code shows, so this build must compile all that could take them.
func (t *twin) kernels() (kernels []*function, err error) {
	reached := slices.Clone(t.readers)
	for i := 0; i < len(reached); i++ {
		callee := reached[i]
		if callee.kernel {
			kernels = append(kernels, callee)
			continue
		}
		if callee.name == "operator" {
			return nil, errors.New("an operator reads it, and the source does not show who calls that")
		}
		if !callee.macro && (filepath.Ext(callee.file.Path) != ".cu" || callee.file.tokens[callee.end:].hasCondition()) {
			return nil, fmt.Errorf("%s reads it, and stands in a header or before an #if, so that another build could call it from other kernels", callee.name)
		}
		for _, fn := range t.functions {
			if !slices.Contains(reached, fn) && fn.body().has(callee.name) {
				reached = append(reached, fn)
			}
			if !callee.macro && fn.file.takesAddress(callee.name) {
				return nil, fmt.Errorf("%s reads it, and may be called through a pointer or a constructor", callee.name)
			}
		}
	}
	return kernels, nil
}

// takesAddress reports whether a file names a function other than to declare or to call it.
func (f *File) takesAddress(function string) bool {
	for i, t := range f.tokens {
		if t.is(function) && !f.tokens.get(i+1).is("(", "<") {
			return true
		}
	}
	return false
}

func usesDynamicSharedMemory(f *File) bool {
	for i, t := range f.tokens {
		if t.is("__shared__") && (f.tokens.get(i-1).is("extern") || f.tokens.get(i+1).is("extern")) {
			return true
		}
	}
	return false
}

// beginWith makes a statement the first of a function.
func (fn *function) beginWith(statement string) splice {
	brace, first := fn.file.tokens[fn.open], fn.file.tokens[fn.open+1]
	indent, ownLine := fn.file.indent(first)
	if !ownLine {
		return fn.file.insert(brace.end(), " "+statement)
	}
	return fn.file.insert(first.at, statement+"\n"+indent)
}
