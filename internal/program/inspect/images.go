package inspect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// image is one module's code for one architecture. For PTX, the cubin has only the variables.
type image struct {
	arch
	*sass.Cubin
}

// extract returns the images of a file, whose cubins it leaves in dir.
func extract(ctx context.Context, tool sass.Cuobjdump, path, dir string) ([]image, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err) // the caller names the file
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file: name an executable, a library, an object, a fatbin or a cubin")
	case info.Size() == 0:
		return nil, errors.New("it is empty, and so has no device code")
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := extractAll(ctx, tool, path, dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var images []image
	for _, entry := range entries {
		a, ok := archOf(entry.Name())
		if !ok {
			continue
		}
		open := sass.OpenCubin
		if a.ptx {
			open = openPTX
		}
		cubin, err := open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		images = append(images, image{a, cubin})
	}
	if len(images) > 0 {
		return images, nil
	}
	if listing, _ := tool.Run(ctx, dir, path); strings.Contains(listing, "Fatbin nvvm code") { // a failure says no more than the last
		return nil, errors.New("it was built for link-time optimisation, and has no machine code until it is linked: inspect the linked program")
	}
	return nil, noDeviceCode(path)
}

func extractAll(ctx context.Context, tool sass.Cuobjdump, path, dir string) error {
	const maxFileName = 255
	listing, _ := tool.Run(ctx, dir, "-lelf", path) // extraction fails in the same way
	if slices.ContainsFunc(strings.Split(listing, "\n"), func(line string) bool { return len(line) > maxFileName }) {
		short := filepath.Join(dir, "program")
		if err := copyWithShortNames(path, short); err != nil {
			return err
		}
		path = short
	}
	for _, flag := range []string{"-xelf", "-xptx"} {
		// cuobjdump fails where a file has only the other kind of image.
		if _, err := tool.Run(ctx, dir, flag, "all", path); err != nil && !nothingToExtract.MatchString(err.Error()) {
			return err
		}
	}
	return nil
}

var nothingToExtract = regexp.MustCompile(`does not contain device code|No (ELF|PTX) file found`)

var errNoDeviceCode = errors.New("it holds no device code, or is damaged: name the file that nvcc built, which may be a library that this one loads")

func noDeviceCode(path string) error {
	if ext := strings.ToLower(filepath.Ext(path)); slices.Contains([]string{".cu", ".cuh", ".ptx"}, ext) {
		return errors.New("it is source, with no device code to read: compile it, as with `nvcc -cubin -arch=sm_90`, and inspect the result")
	}
	return errNoDeviceCode
}

var (
	ptxVariable = regexp.MustCompile(`(?m)^(?:\.visible |\.weak )?\.(const|global) (?:\.attribute\S+ )?\.align \d+ \.[a-z]+(\d+) ([\w]+)(?:\[(\d+)\])?`)
	ptxKernel   = regexp.MustCompile(`(?m)^(?:\.visible |\.weak )?\.entry ([\w$]+)`)
)

// openPTX reads the declarations of PTX, as nvcc lays them out.
func openPTX(path string) (*sass.Cubin, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("its PTX cannot be read: %w", err)
	}
	c := &sass.Cubin{}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, ".") {
			continue
		}
		if m := ptxKernel.FindStringSubmatch(line); m != nil {
			c.Kernels = append(c.Kernels, m[1])
		} else if m := ptxVariable.FindStringSubmatch(line); m != nil && !cubin.CompilerMade(m[3]) {
			bits, _ := strconv.Atoi(m[2])
			count, _ := strconv.Atoi(m[4]) // a scalar has none
			v := cubin.Variable{Name: m[3], Constant: m[1] == "const", Bytes: bits / 8 * max(count, 1)}
			c.Variables = append(c.Variables, v)
			if v.Constant {
				c.ConstantBytes += v.Bytes
			}
		}
	}
	slices.Sort(c.Kernels)
	return c, nil
}

// names lists what an image defines: its kernels, and then its variables.
func (im image) names() []string {
	var variables []string
	for _, v := range im.Variables {
		variables = append(variables, v.Name)
	}
	slices.Sort(variables)
	return slices.Concat(im.Kernels, variables)
}

// module is the builds of one module, from the oldest architecture.
type module []image

// modules groups images by what they define. Sources can define the same private
// names, so a second build for one architecture is another module. It leaves out
// the empty ones that nvcc's link step adds.
func modules(images []image) []module {
	var found []module
	type identity struct {
		names string
		twin  int
	}
	index := map[identity]int{}
	for _, im := range images {
		key := identity{names: strings.Join(im.names(), " ")}
		if key.names == "" {
			continue
		}
		i, known := index[key]
		for known && slices.ContainsFunc(found[i], func(other image) bool { return other.arch == im.arch }) {
			key.twin++
			i, known = index[key]
		}
		if !known {
			i, index[key] = len(found), len(found)
			found = append(found, nil)
		}
		found[i] = append(found[i], im)
	}
	for _, m := range found {
		slices.SortStableFunc(m, func(a, b image) int { return a.compare(b.arch) })
	}
	return found
}

// choose returns the machine code that a GPU would run, or else the newest, or else PTX.
func (m module) choose(capability int) image {
	for _, suits := range []func(image) bool{
		func(im image) bool { return !im.ptx && im.runsOn(capability) },
		func(im image) bool { return !im.ptx },
	} {
		for _, im := range slices.Backward(m) {
			if suits(im) {
				return im
			}
		}
	}
	return m[len(m)-1]
}
