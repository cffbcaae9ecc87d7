package testenv

// remedies says how to get each thing that tests may lack, except the tools
// of scripts/tools.sh, and the programs whose Debian package has their name.
var remedies = map[string]string{
	"cc":                     "apt install gcc",
	"ld":                     "apt install gcc",
	"flock":                  "apt install util-linux",
	"lscpu":                  "apt install util-linux",
	"aarch64-linux-gnu-g++":  "apt install g++-aarch64-linux-gnu",
	"x86_64-w64-mingw32-gcc": "apt install g++-mingw-w64-x86-64-win32",
	"x86_64-w64-mingw32-g++": "apt install g++-mingw-w64-x86-64-win32",
	"qemu-aarch64":           "apt install qemu-user",
	"wine":                   "apt install wine wine64",
	"wineserver":             "apt install wine wine64",
	"sbatch":                 "apt install slurm-client",
	"munged":                 "apt install munge",
	"nvcc":                   "install the CUDA toolkit",
	"micromamba":             "install it from conda-forge",
	"PoCL":                   "apt install pocl-opencl-icd",
	"OpenCL's headers":       "apt install opencl-c-headers",
	"libOpenCL.so.1":         "apt install ocl-icd-libopencl1",
	"Landlock and seccomp":   "use Linux 5.13 or later, with Landlock enabled",
	"/etc/ld.so.cache":       "run ldconfig",
}
