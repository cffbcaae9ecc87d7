package ordinary

import (
	"context"
	_ "embed" // for the timer's source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"gpubench/internal/parallel"
)

// Timer is the source of the program that times kernels. It reads a Build's Plan.
//
//go:embed timer.cu
var Timer string

// The macro MEMORY is one of these.
const (
	Constant = "__constant__"
	Global   = "__device__"
)

// Seeds draws the kernels of count seeds, from first.
func Seeds(first uint64, count int) []Kernel {
	kernels := make([]Kernel, count)
	for i := range kernels {
		kernels[i] = New(first + uint64(i))
	}
	return kernels
}

// Build is kernels in modules, as many to a module as its constant memory holds.
type Build struct {
	// Nvcc compiles them for Arch, such as "sm_90", into Dir.
	Nvcc, Arch, Dir string
	Kernels         []Kernel
}

func (b Build) modules() (modules [][]Kernel) {
	const bankBytes, alignment = 64 << 10, 16
	room := 0
	for _, k := range b.Kernels {
		if k.TableBytes()+alignment > room {
			modules, room = append(modules, nil), bankBytes
		}
		modules[len(modules)-1] = append(modules[len(modules)-1], k)
		room -= k.TableBytes() + alignment
	}
	return modules
}

func (b Build) path(module []Kernel, memory string) string {
	return filepath.Join(b.Dir, module[0].Name()+"."+strings.Trim(memory, "_")+".cubin")
}

// Compile builds the modules with their tables in one memory, and returns the cubins.
func (b Build) Compile(ctx context.Context, memory string) ([]string, error) {
	modules := b.modules()
	cubins := make([]string, len(modules))
	return cubins, parallel.Loop{Goroutines: runtime.GOMAXPROCS(0)}.Run(len(modules), func(i int) error {
		cubins[i] = b.path(modules[i], memory)
		var source strings.Builder
		for _, k := range modules[i] {
			source.WriteString(k.Source())
		}
		if err := os.WriteFile(cubins[i]+".cu", []byte(source.String()), 0o600); err != nil {
			return err
		}
		said, err := exec.CommandContext(ctx, b.Nvcc, "-cubin", "-w", "-arch="+b.Arch, "-DMEMORY="+memory, cubins[i]+".cu", "-o", cubins[i]).CombinedOutput()
		if err != nil {
			return fmt.Errorf("nvcc: %w\n%s", err, said)
		}
		return nil
	})
}

// Plan is the Timer's standard input, once both memories are compiled.
func (b Build) Plan() string {
	var plan strings.Builder
	for _, module := range b.modules() {
		for _, k := range module {
			fmt.Fprintln(&plan, b.path(module, Constant), b.path(module, Global), k.Seed, k.Element.scalar, k.threads, k.items, k.Reads)
		}
	}
	return plan.String()
}
