package sharing

import (
	"context"
	_ "embed" // for the C++ that every program uses
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"gpubench/internal/parallel"
)

var (
	//go:embed run.cuh
	runHeader string
	//go:embed run.cu
	runSource string
)

const (
	headerFile = "seeds.cuh"
	// linkerFile keeps $ORIGIN from the shell through which nvcc runs the linker.
	linkerFile = "linker-options"
)

// Build compiles the programs of distinct seeds into one executable in dir, beside its sources and its two
// libraries. Every run of nvcc gets the flags, such as "-arch=sm_90". They must leave the default stream legacy.
//
// The executable runs as "program SEED" or "program SEED broken". It exits with 1 if the correct variant
// reads a value that the model does not expect, with 2 on bad usage, and with 3 if a call fails.
func Build(ctx context.Context, nvcc, dir string, seeds []uint64, flags ...string) (executable string, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := writeSources(dir, seeds); err != nil {
		return "", err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	run := func(arguments ...string) error {
		said, err := exec.CommandContext(ctx, nvcc, slices.Concat([]string{"-g", "-w"}, flags, arguments)...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("nvcc: %w\n%s", err, said)
		}
		return nil
	}
	compilations := [][]string{
		{"-c", in(files[0]), "-o", in("main.o")},
		{"-c", in(files[1]), "-o", in("second.o")},
		{"-shared", "-Xcompiler=-fPIC", in(files[2]), "-o", in("libsharing1.so")},
		{"-shared", "-Xcompiler=-fPIC", in(files[3]), "-o", in("libsharing2.so")},
	}
	err = parallel.Loop{Goroutines: runtime.GOMAXPROCS(0)}.Run(len(compilations), func(i int) error { return run(compilations[i]...) })
	if err != nil {
		return "", err
	}
	err = run(in("main.o"), in("second.o"), "-L"+dir, "-lsharing1", "-lsharing2", "-Xlinker=@"+in(linkerFile), "-o", in("program"))
	if err != nil {
		return "", err
	}
	return in("program"), nil
}

func writeSources(dir string, seeds []uint64) error {
	texts := map[string]string{
		"run.cuh": runHeader, "run.cu": runSource, headerFile: "#include \"run.cuh\"\n", linkerFile: "-rpath=$ORIGIN\n",
	}
	for i, name := range files {
		texts[name] = fmt.Sprintf("#include %q\nvoid start_file%d() { CHECK(cudaFree(nullptr)); }\n", headerFile, i)
	}
	texts[files[0]] += "#include \"run.cu\"\n"
	var finder []string
	for _, seed := range seeds {
		c := Generate(seed).source
		texts[headerFile] += c.inNamespace(c.header)
		for i, name := range files {
			texts[name] += c.inNamespace(c.files[i])
		}
		finder = append(finder, fmt.Sprintf("if (seed == %dull) return %s::run;", seed, c.namespace))
	}
	texts[files[0]] += "\n" + function("Task find_program(unsigned long long seed)", append(finder, "return nullptr;")) + "\n"
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
