package discover

import (
	"cmp"
	"os"
	"slices"
)

// Where a toolkit and NVIDIA's wheels keep CUPTI, besides with the runtime.
var (
	cuptiToolkitDirs = []string{"extras/CUPTI/lib64"}
	cuptiWheelDirs   = []string{"nvidia/cuda_cupti/lib"}
)

// CUPTIs lists the copies of NVIDIA's profiling library on Linux. The newer major version comes
// first, since an older CUPTI does not know a newer CUDA's calls. Within one, the order is that of Runtimes.
func (m Machine) CUPTIs() []Library {
	files := []file{{"libcupti.so.13", 13}, {"libcupti.so.12", 12}, {"libcupti-*.so.12", 12}}
	roots := slices.Concat(m.variable("CUDA_HOME"), m.variable("CUDA_PATH"), m.toolkits())
	found := m.search(slices.Concat(m.runtimePlaces(files), at("toolkit", under(roots, cuptiToolkitDirs...)),
		at("pip wheel", under(m.allSitePackages(), cuptiWheelDirs...))), files...)
	slices.SortStableFunc(found, func(a, b Library) int { return cmp.Compare(b.Major, a.Major) })
	return found
}

// Tool finds a program of the CUDA toolkit, such as "nvcc": in the Prefix, on PATH,
// in a toolkit or a conda environment, or in a wheel.
func (m Machine) Tool(name string) (path string, ok bool) {
	if m.OS == "windows" {
		name += ".exe"
	}
	roots := slices.Concat(m.variable("CUDA_HOME"), m.variable("CUDA_PATH"), m.variable("CONDA_PREFIX"), m.toolkits())
	dirs := slices.Concat(under(m.own(), "bin"), m.list("PATH"), under(roots, "bin", "Library/bin"),
		under(m.allSitePackages(), "nvidia/cu13/bin", "nvidia/cuda_*/bin", "triton/backends/nvidia/bin"))
	for _, path := range under(dirs, name) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (m.OS == "windows" || info.Mode()&0o111 != 0) {
			return path, true
		}
	}
	return "", false
}

// allSitePackages lists the package folders of the active environment, and then the others.
func (m Machine) allSitePackages() []string {
	active := slices.Concat(m.variable("VIRTUAL_ENV"), m.variable("CONDA_PREFIX"))
	return slices.Concat(m.list("PYTHONPATH"), under(active, siteDirs...), m.sitePackages())
}
