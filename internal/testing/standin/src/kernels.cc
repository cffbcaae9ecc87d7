// The verification kernels, compiled for the host from their real sources. None
// of them has threads that talk to each other, so the threads run one by one.
#include <vector_functions.h>

#include <cstring>
#include <type_traits>
#include <utility>

#include "core.h"

#undef __global__
#undef __device__
#undef __constant__
#undef __forceinline__
#undef __align__
#define __global__
#define __device__
#define __constant__
#define __forceinline__ inline
#define __align__(bytes)

static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;

// Each variable's declaration becomes that of a pointer to the variable, which a
// launch aims at the instance on its device.
#pragma GCC diagnostic ignored "-Wparentheses"
#define constant_table (*constant_table_at)
#define device_table (*device_table_at)
#define fill_values (*fill_values_at)
#define buffer_pointer (*buffer_pointer_at)
#define shared_value (*shared_value_at)

#include "extern_owner.cu"
#include "extern_user.cu"
#include "fill.cu"
#include "large_params.cu"
#include "params.cu"
#include "pointer.cu"
#include "spin.cu"
#include "symbols.cu"

namespace standin {
namespace {

template <auto Kernel>
struct Adapter;

template <class... Args, void (*Kernel)(Args...)>
struct Adapter<Kernel> {
    template <size_t... I>
    static void thread(void** args, std::index_sequence<I...>) {
        Kernel(*static_cast<Args*>(args[I])...);
    }

    static void run(dim3 grid, dim3 block, void** args) {
        gridDim = grid, blockDim = block;
        for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++) {
            for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) thread(args, std::index_sequence_for<Args...>());
        }
    }

    static HostKernel kernel() { return {{{sizeof(Args), std::is_pointer_v<Args>}...}, run}; }
};

}  // namespace

const HostKernel* find_host_kernel(const std::string& name) {
#define KERNEL(name) {#name, Adapter<name>::kernel()}
#define SIZED(total) KERNEL(params_##total), KERNEL(fill_params_##total), KERNEL(fill_constant_##total), KERNEL(fill_buffer_##total)
    static const auto& kernels = *new std::map<std::string, HostKernel>{
        KERNEL(peek_constant), KERNEL(peek_device),  KERNEL(peek_buffer), KERNEL(peek_pointer), KERNEL(peek_pointee),
        KERNEL(read_in_owner), KERNEL(read_in_user), KERNEL(spin),        SIZED(16),            SIZED(32),
        SIZED(64),             SIZED(128),           SIZED(256),          SIZED(512),           SIZED(1024),
        SIZED(2048),           SIZED(4096),          SIZED(8192),         SIZED(16384),         SIZED(32764),
    };
    const auto found = kernels.find(name);
    return found == kernels.end() ? nullptr : &found->second;
}

void aim_host_variable(const std::string& name, void* instance) {
#define VARIABLE(variable) \
    if (name == #variable) variable##_at = static_cast<decltype(variable##_at)>(instance)
    VARIABLE(constant_table);
    VARIABLE(device_table);
    VARIABLE(fill_values);
    VARIABLE(buffer_pointer);
    VARIABLE(shared_value);
}

}  // namespace standin
