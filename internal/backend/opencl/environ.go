package opencl

import "gpubench/cuda"

// Environ returns the KEY=VALUE settings that make a fresh process start as
// asked. Where that involves the compiler's cache, they switch on every known
// driver's cache and move it to cacheDir, which must exist.
func Environ(startup cuda.Startup, cacheDir string) []string {
	if startup.JIT == "" {
		return nil
	}
	return []string{
		"POCL_KERNEL_CACHE=1", "POCL_CACHE_DIR=" + cacheDir,
		// AMD's ROCm.
		"AMD_COMGR_CACHE=1", "AMD_COMGR_CACHE_DIR=" + cacheDir,
		// Intel's GPU driver, whose older releases read the last of these.
		"NEO_CACHE_PERSISTENT=1", "NEO_CACHE_DIR=" + cacheDir, "cl_cache_dir=" + cacheDir,
		// Mesa's Rusticl.
		"MESA_SHADER_CACHE_DISABLE=false", "MESA_SHADER_CACHE_DIR=" + cacheDir,
		// NVIDIA's OpenCL shares CUDA's cache.
		"CUDA_CACHE_DISABLE=0", "CUDA_CACHE_PATH=" + cacheDir,
	}
}
