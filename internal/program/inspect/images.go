package inspect

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gpubench/internal/program/sass"
)

// image is one module's code for one architecture. For PTX, the cubin has only the variables.
type image struct {
	arch
	*sass.Cubin
	origin
	// relocatable says that it is machine code from -rdc that awaits linking.
	relocatable bool
	// lto says that it is PTX which stands beside code for link-time optimisation.
	lto bool
}

// hiddenBy words the kind of module for an image that is PTX or was built with -G.
func (im image) hiddenBy() string {
	switch {
	case im.lto:
		return "a module built for link-time optimisation"
	case im.ptx:
		return "a module with only PTX"
	}
	return "a module built with -G"
}

// origin is where in a file an image lies.
type origin struct {
	// number counts the file's images, with all machine code before any PTX.
	number int
	// member is the object that holds it in an archive.
	member string
}

// extract returns the images of a file in their order there, and leaves the cubins in dir.
func extract(ctx context.Context, tool sass.Cuobjdump, path, dir string) ([]image, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".cu", ".cuh":
		return nil, errors.New("it is source, with no device code to read: compile it, as with `nvcc -cubin -arch=sm_90`, " +
			"or with `nvcc -ptx` if it has too many constants for that, and inspect the result")
	case ".ptx":
		im, err := openPTX(path)
		if err != nil || !im.ptx {
			return nil, err
		}
		return []image{im}, nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	origins, err := extractAll(ctx, tool, path, dir)
	if err != nil {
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
		open := openCubin
		if a.ptx {
			open = openPTX
		}
		im, err := open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		im.arch, im.origin = a, origins[entry.Name()]
		images = append(images, im)
	}
	slices.SortStableFunc(images, func(a, b image) int { return a.number - b.number })
	if slices.ContainsFunc(images, func(im image) bool { return !im.ptx }) {
		return images, nil
	}
	listing, _ := tool.Run(ctx, dir, path) // a failure says no more than the last
	lto := strings.Contains(listing, "Fatbin nvvm code")
	if lto && len(images) == 0 {
		return nil, errors.New("it was built for link-time optimisation, and has no machine code until it is linked: inspect the linked program")
	}
	for i := range images {
		images[i].lto = lto
	}
	return images, nil
}

func openCubin(path string) (image, error) {
	c, err := sass.OpenCubin(path)
	if err != nil {
		return image{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return image{}, err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	var header elf.Header64
	err = binary.Read(file, binary.LittleEndian, &header)
	return image{Cubin: c, relocatable: elf.Type(header.Type) == elf.ET_REL}, err
}

// extractAll returns the origins of the images, by the names of their files in dir.
func extractAll(ctx context.Context, tool sass.Cuobjdump, path, dir string) (map[string]origin, error) {
	const maxFileName = 255
	listing, _ := tool.Run(ctx, dir, "-lelf", path) // extraction fails in the same way
	if slices.ContainsFunc(strings.Split(listing, "\n"), func(line string) bool { return len(line) > maxFileName }) {
		short := filepath.Join(dir, "program")
		if err := copyWithShortNames(path, short); err != nil {
			return nil, err
		}
		path = short
	}
	origins := map[string]origin{}
	for _, flag := range []string{"-xelf", "-xptx"} {
		// cuobjdump fails where a file has only the other kind of image.
		listing, err := tool.Run(ctx, dir, flag, "all", path)
		if err != nil && !nothingToExtract.MatchString(err.Error()) {
			return nil, err
		}
		var member string
		for line := range strings.Lines(listing) {
			if rest, ok := strings.CutPrefix(line, "member "+path+":"); ok {
				member = strings.TrimSuffix(rest, ":\n")
			} else if m := extracted.FindStringSubmatch(line); m != nil {
				origins[m[1]] = origin{len(origins), member}
			}
		}
	}
	return origins, nil
}

var (
	nothingToExtract = regexp.MustCompile(`does not contain device code|No (ELF|PTX) file found`)
	extracted        = regexp.MustCompile(`^Extracting .*?\d: (.*\.(?:cubin|ptx))`)
)

var errNoDeviceCode = errors.New("it holds no device code, or is damaged: name the file that nvcc built, which may be a library that this one loads")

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
