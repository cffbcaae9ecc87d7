package inspect

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gpubench/internal/text/units"
)

// maxLibraryBytes bounds the libraries that are read unasked. Those of a framework take minutes.
const maxLibraryBytes = 128 * units.MiB

var nvidiaLibrary = regexp.MustCompile(`^lib(cuda|cudart|cublas(Lt)?|cudnn\w*|cufftw?|cufile\w*|cupti|curand|cusolver(Mg)?|cusparse(Lt)?|cutensor\w*|` +
	`nccl|npp[a-z]*|nvblas|nvinfer\w*|nvjpeg|nvJitLink|nvrtc|nvshmem\w*|nvToolsExt|nvidia-[\w-]+)\.so`)

// libraries returns those with device code that the loader would load for a file. It runs nothing.
// One that the loader would not find is taken from the named files.
func (in *inspection) libraries(ctx context.Context, root *input, named []*input) (found []*input, err error) {
	type loaded struct {
		path string
		hostFile
	}
	seen := map[string]bool{}
	for pending := []loaded{{root.path, root.host}}; len(pending) > 0; pending = pending[1:] {
		user := pending[0]
		for _, name := range user.needed {
			if seen[name] || nvidiaLibrary.MatchString(filepath.Base(name)) {
				continue
			}
			seen[name] = true
			path, host := user.find(name, named)
			if path == "" {
				in.skip("%s needs %s, which was not found and so was not checked. Name it too, or add its folder to LD_LIBRARY_PATH.", user.path, name)
				root.missing = append(root.missing, name)
				continue
			}
			// A library inherits the RPATH of what loads it, and not the RUNPATH.
			host.rpath = slices.Concat(host.rpath, user.rpath)
			pending = append(pending, loaded{path, host})
			if !host.hasDeviceCode {
				continue
			}
			if library := in.openLibrary(ctx, path); library != nil && library != root && !slices.Contains(found, library) {
				found = append(found, library)
			}
		}
	}
	return found, ctx.Err()
}

// openLibrary returns nil for a library that has no module, or that is not read.
func (in *inspection) openLibrary(ctx context.Context, path string) *input {
	const notCompared = "The variables of %s were not compared with the program's: %s."
	if info, err := os.Stat(path); err == nil && info.Size() > maxLibraryBytes && in.known(info) == nil {
		in.skip(notCompared+" To read it, name it with the program.", path, "it is larger than "+units.Size(maxLibraryBytes))
		return nil
	}
	library, err := in.open(ctx, path)
	if err != nil {
		in.skip(notCompared, path, err)
		return nil
	}
	if len(library.modules) == 0 {
		return nil
	}
	return library
}

// find seeks a library in the loader's order, and returns an empty path if there is none for this machine type.
func (h hostFile) find(name string, named []*input) (string, hostFile) {
	paths := h.candidates(name)
	for _, file := range named {
		if filepath.Base(file.path) == name || file.host.soname == name {
			paths = append(paths, file.path)
		}
	}
	for _, path := range paths {
		if _, err := statInput(path); err != nil {
			continue
		}
		if library := readHostFile(path); library.machine == h.machine {
			return path, library
		}
	}
	return "", hostFile{}
}

func (h hostFile) candidates(name string) (paths []string) {
	if strings.Contains(name, "/") {
		return []string{name}
	}
	dirs := slices.Concat(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), h.runpath)
	if len(h.runpath) == 0 {
		dirs = slices.Concat(h.rpath, dirs)
	}
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, name))
	}
	// The loader's cache has each library's whole path among its strings.
	cache, _ := os.ReadFile("/etc/ld.so.cache")
	for text := range bytes.SplitSeq(cache, []byte{0}) {
		if bytes.HasSuffix(text, []byte("/"+name)) {
			paths = append(paths, string(text))
		}
	}
	for _, dir := range []string{"/lib64", "/usr/lib64", "/lib", "/usr/lib"} {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
