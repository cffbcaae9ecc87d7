// Package discover finds NVIDIA's libraries on disk, and loads none of them.
//
// Every path that it returns is absolute. An empty or relative entry of a
// search path means the current folder to the system's loader, and is ignored.
package discover

import (
	"debug/elf"
	"debug/pe"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Library is a file that was found.
type Library struct {
	Path string `json:"path"`
	// Source says what led to it: "LD_LIBRARY_PATH", "conda".
	Source string `json:"source"`
	// Major is a runtime's major version, as its file's name has it.
	Major int `json:"major,omitempty"`
	// OffPath says that the system's loader would not find it by name.
	OffPath bool `json:"off_path,omitempty"`
}

// Machine is a system to search.
type Machine struct {
	// OS and Arch are as GOOS and GOARCH.
	OS, Arch string
	Getenv   func(string) string
	// Root is the folder that stands for "/".
	Root string
	// Prefix is the conda environment that gpubench is installed in, or is empty. It is searched
	// first for all but the driver, so that it makes no difference whether it was activated.
	Prefix string
}

// Host returns the machine that this program runs on.
func Host() Machine {
	return Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Getenv: os.Getenv, Root: "/", Prefix: ownPrefix()}
}

// majors lists the runtime versions that can register the shipped images, newest first.
var majors = []int{13, 12}

// Runtimes lists the copies of the CUDA runtime: the Prefix's, then those that the
// environment names, then those in the usual folders, and the newer first within a folder.
func (m Machine) Runtimes() []Library {
	// A wheel that bundles the runtime, as some of PyTorch's do, puts a hash in its name.
	patterns := []string{"libcudart.so.%d", "libcudart-*.so.%d"}
	if m.OS == "windows" {
		patterns = []string{"cudart64_%d.dll"}
	}
	var files []file
	for _, major := range majors {
		for _, pattern := range patterns {
			files = append(files, file{fmt.Sprintf(pattern, major), major})
		}
	}
	return m.search(m.runtimePlaces(files), files...)
}

// Driver returns the CUDA driver library that programs on this machine get.
func (m Machine) Driver() (Library, bool) { return m.driverFile("libcuda.so.1", "nvcuda.dll") }

// NVML returns the driver's management library.
func (m Machine) NVML() (Library, bool) { return m.driverFile("libnvidia-ml.so.1", "nvml.dll") }

// HasDeviceNode reports whether NVIDIA's kernel driver is open to this process,
// whether or not its libraries are installed.
func (m Machine) HasDeviceNode() bool {
	_, err := os.Stat(filepath.Join(m.Root, "dev", "nvidiactl"))
	return m.OS == "linux" && err == nil
}

// file is the name of a library, or a pattern for it.
type file struct {
	name  string
	major int
}

func (m Machine) driverFile(linux, windows string) (Library, bool) {
	f := file{name: linux}
	if m.OS == "windows" {
		f.name = windows
	}
	found := m.search(m.driverPlaces(f), f)
	if len(found) == 0 {
		return Library{}, false
	}
	return found[0], true
}

// search lists each of files in each of places, once however many links lead to it.
func (m Machine) search(places []place, files ...file) []Library {
	var found []Library
	var seen []fs.FileInfo
	for _, p := range places {
		for _, f := range files {
			for _, path := range under([]string{p.dir}, f.name) {
				info, err := os.Stat(path)
				if err != nil || !info.Mode().IsRegular() || m.foreign(path) ||
					slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
					continue
				}
				seen = append(seen, info)
				found = append(found, Library{Path: path, Source: p.source, Major: f.major, OffPath: !p.loader})
			}
		}
	}
	return found
}

// foreign reports whether a library was built for another processor, as the
// 32-bit driver beside the 64-bit one is. A file that cannot be read is not
// foreign but broken, which loading it will show.
func (m Machine) foreign(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }() // only read
	if m.OS == "windows" {
		want := map[string]uint16{"amd64": pe.IMAGE_FILE_MACHINE_AMD64, "arm64": pe.IMAGE_FILE_MACHINE_ARM64}
		image, err := pe.NewFile(f)
		return err == nil && image.Machine != want[m.Arch]
	}
	want := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
	image, err := elf.NewFile(f)
	return err == nil && image.Machine != want[m.Arch]
}
