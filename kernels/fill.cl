// The kernels of fill.cu in OpenCL C. A parameter after those of the CUDA kernel
// is the buffer that stands for the __constant__ variable of its name.

// It is a macro because the values lie in any address space.
#define MIX(Total, values)                              \
    const uint x = elements[get_global_id(0)] | 1;      \
    uint y = elements[get_global_id(0)];                \
    for (uint i = 0; i < 61; i++) {                     \
        y = y * x + values[i * ((Total - 8) / 4) / 61]; \
    }                                                   \
    elements[get_global_id(0)] = y;

#define FILL_KERNELS(Total)                                                                            \
    __kernel void fill_constant_##Total(__global uint* elements, __constant uint* fill_values) {       \
        MIX(Total, fill_values)                                                                        \
    }                                                                                                  \
    __kernel void fill_buffer_##Total(__global uint* elements, __global const uint* restrict values) { \
        MIX(Total, values)                                                                             \
    }

#define FILL_PARAMS_KERNEL(Total)                                                            \
    typedef struct {                                                                         \
        uint words[(Total - 8) / 4];                                                         \
    } Params##Total;                                                                         \
    __kernel void fill_params_##Total(__global uint* elements, const Params##Total params) { \
        MIX(Total, params.words)                                                             \
    }

FILL_KERNELS(16)
FILL_KERNELS(32)
FILL_KERNELS(64)
FILL_KERNELS(128)
FILL_KERNELS(256)
FILL_KERNELS(512)
FILL_KERNELS(1024)
FILL_KERNELS(2048)
FILL_KERNELS(4096)
FILL_KERNELS(8192)
FILL_KERNELS(16384)
FILL_KERNELS(32764)

FILL_PARAMS_KERNEL(16)
FILL_PARAMS_KERNEL(32)
FILL_PARAMS_KERNEL(64)
FILL_PARAMS_KERNEL(128)
FILL_PARAMS_KERNEL(256)
FILL_PARAMS_KERNEL(512)
FILL_PARAMS_KERNEL(1024)
#if PARAM_BYTES >= 2048
FILL_PARAMS_KERNEL(2048)
#endif
#if PARAM_BYTES >= 4096
FILL_PARAMS_KERNEL(4096)
#endif
