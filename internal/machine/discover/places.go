package discover

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// place is a folder to look in.
type place struct {
	dir    string
	source string
	// loader says that the system's loader looks there too.
	loader bool
}

// Where a toolkit or a conda environment keeps its runtime, on either system.
var toolkitDirs = []string{"lib64", "lib", "targets/*/lib", "bin/x64", "bin", "Library/bin/x64", "Library/bin"}

// Where a Python installation keeps its packages, and where NVIDIA's and
// PyTorch's wheels put the runtime among them.
var (
	siteDirs  = []string{"lib/python3*/site-packages", "lib64/python3*/site-packages", "lib/python3*/dist-packages", "Lib/site-packages"}
	wheelDirs = []string{"nvidia/cu13/lib", "nvidia/cu13/bin/x86_64", "nvidia/cuda_runtime/lib", "nvidia/cuda_runtime/bin", "torch/lib"}
)

func (m Machine) runtimePlaces(files []file) []place {
	places := slices.Concat(at(ownSource, under(m.own(), toolkitDirs...)), m.searchPath())
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH"} {
		places = append(places, at(name, under(m.variable(name), toolkitDirs...))...)
	}
	places = append(places, at("conda", under(m.variable("CONDA_PREFIX"), toolkitDirs...))...)
	active := slices.Concat(m.variable("VIRTUAL_ENV"), m.variable("CONDA_PREFIX"))
	places = append(places, wheels(slices.Concat(m.list("PYTHONPATH"), under(active, siteDirs...)))...)
	places = append(places, m.systemPath(files...)...)
	places = append(places, at("toolkit", under(m.toolkits(), toolkitDirs...))...)
	// PyTorch's containers put conda's Python on PATH, and activate no environment.
	places = append(places, at("conda", under(dirsWith(m.pythons(), "conda-meta"), toolkitDirs...))...)
	return append(places, wheels(m.sitePackages())...)
}

func (m Machine) driverPlaces(f file) []place {
	if m.OS == "windows" {
		system := onLoaderPath(at("system folder", under(m.variable("SystemRoot"), "System32")))
		tools := at("driver folder", under(m.variable("ProgramFiles"), "NVIDIA Corporation/NVSMI"))
		return slices.Concat(system, m.searchPath(), tools)
	}
	return slices.Concat(m.searchPath(), m.systemPath(f),
		at("WSL", m.fixed("usr/lib/wsl/lib")),
		// Where Kubernetes nodes and NixOS mount the driver.
		at("driver folder", m.fixed("usr/local/nvidia/lib64", "run/opengl-driver/lib")))
}

// searchPath lists the folders that the user put on the loader's path.
func (m Machine) searchPath() []place {
	name := "LD_LIBRARY_PATH"
	if m.OS == "windows" {
		name = "PATH"
	}
	return onLoaderPath(at(name, m.list(name)))
}

// systemPath lists the folders in which Linux's loader would look for files next.
func (m Machine) systemPath(files ...file) []place {
	cache, _ := os.ReadFile(filepath.Join(m.Root, "etc", "ld.so.cache")) // not every system has one
	var dirs []string
	for _, f := range files {
		for _, path := range cached(cache, f.name) {
			dirs = append(dirs, filepath.Join(m.Root, filepath.Dir(path)))
		}
	}
	return onLoaderPath(slices.Concat(at("ld.so.cache", dirs),
		at("system folder", m.fixed("usr/lib/*-linux-gnu", "usr/lib64", "usr/lib"))))
}

// toolkits lists the toolkit whose nvcc is on PATH, and then the usual ones.
func (m Machine) toolkits() []string {
	var roots []string
	for _, bin := range dirsWith(m.list("PATH"), "nvcc", "nvcc.exe") {
		roots = append(roots, filepath.Dir(bin))
	}
	return slices.Concat(roots, m.fixed("usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "opt/nvidia/hpc_sdk/*/*/cuda/*"),
		under(m.variable("ProgramFiles"), "NVIDIA GPU Computing Toolkit/CUDA/v*"))
}

// pythons lists the folders in which the Pythons on PATH may be installed.
func (m Machine) pythons() []string {
	var prefixes []string
	for _, bin := range dirsWith(m.list("PATH"), "python3", "python.exe") {
		prefixes = append(prefixes, bin, filepath.Dir(bin))
	}
	return prefixes
}

// sitePackages lists the package folders of the Pythons on PATH, the user's and the system's.
func (m Machine) sitePackages() []string {
	prefixes := slices.Concat(m.pythons(), under(m.variable("HOME"), ".local", ".pyenv/versions/*"), m.fixed("usr/local", "usr"))
	return slices.Concat(under(prefixes, siteDirs...), under(m.variable("APPDATA"), "Python/Python3*/site-packages"))
}

// dirsWith keeps those of dirs that hold one of names.
func dirsWith(dirs []string, names ...string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool { return len(under([]string{dir}, names...)) == 0 })
}

// variable returns the folder that an environment variable names, or none.
func (m Machine) variable(name string) []string { return absolute([]string{m.Getenv(name)}) }

// list returns the folders in an environment variable that is a search path.
func (m Machine) list(name string) []string { return absolute(m.split(m.Getenv(name))) }

// split parts a search path. Linux's loader takes semicolons as well as colons.
func (m Machine) split(path string) []string {
	if m.OS == "windows" {
		return strings.Split(strings.ReplaceAll(path, `"`, ""), ";")
	}
	return strings.Split(strings.ReplaceAll(path, ";", ":"), ":")
}

// fixed expands the patterns of folders that only Linux has.
func (m Machine) fixed(patterns ...string) []string {
	if m.OS != "linux" {
		return nil
	}
	return under([]string{m.Root}, patterns...)
}

func absolute(dirs []string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// under expands patterns inside each of roots, whose own names are never
// patterns. The matches of one pattern come last name first, which for
// versioned folders is mostly newest first.
func under(roots []string, patterns ...string) []string {
	var paths []string
	for _, root := range roots {
		for _, pattern := range patterns {
			matches, _ := fs.Glob(os.DirFS(root), pattern) // fails only for a malformed pattern
			for _, match := range slices.Backward(matches) {
				paths = append(paths, filepath.Join(root, match))
			}
		}
	}
	return paths
}

func wheels(sites []string) []place { return at("pip wheel", under(sites, wheelDirs...)) }

func at(source string, dirs []string) []place {
	places := make([]place, len(dirs))
	for i, dir := range dirs {
		places[i] = place{dir: dir, source: source}
	}
	return places
}

func onLoaderPath(places []place) []place {
	for i := range places {
		places[i].loader = true
	}
	return places
}

// Environ returns the variables, as NAME=value, for a process that will load
// NVIDIA's libraries. These load others by bare name, the runtime its driver
// above all, so the loader's path must not lead to the current folder, and
// must lead to the driver.
func (m Machine) Environ() []string {
	if m.OS != "linux" {
		return nil
	}
	dirs := m.list("LD_LIBRARY_PATH")
	if driver, ok := m.Driver(); ok && driver.OffPath {
		dirs = append(dirs, filepath.Dir(driver.Path))
	}
	path := strings.Join(dirs, ":")
	if path == m.Getenv("LD_LIBRARY_PATH") {
		return nil
	}
	return []string{"LD_LIBRARY_PATH=" + path}
}
