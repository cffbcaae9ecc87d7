// Registration in the stand-in libcudart, and the calls that depend on it. Like
// NVIDIA's runtime it keeps the pointers that it is given and reads them later.
#include <fatbinary_section.h>

#include <cstring>

#include "runtime.h"

// build.sh takes these from NVIDIA's crt/ headers, which only nvcc can include.
#include "compiler_interface.inc"

using namespace standin;

namespace {

struct Image {
    const __fatBinC_Wrapper_t* wrapper;
    bool ended = false;
    std::map<Device*, Module*> loaded = {};
};

struct Registered {
    Image* image;
    const char* name;
    size_t bytes = 0;
    bool constant = false;
};

auto& images = *new std::vector<Image*>;
auto& variables = *new std::map<const void*, Registered>;
auto& functions = *new std::map<const void*, Registered>;

Status load(Device& device, Image& image, Module*& module) {
    if (!image.loaded.count(&device)) {
        const __fatBinC_Wrapper_t& wrapper = *image.wrapper;
        if (!image.ended || wrapper.magic != FATBINC_MAGIC || wrapper.version < FATBINC_VERSION || wrapper.version > FATBINC_LINK_VERSION) {
            return cudaErrorInvalidKernelImage;
        }
        TRY(load_module(device, wrapper.data, module));
        image.loaded[&device] = module;
    }
    module = image.loaded[&device];
    return cudaSuccess;
}

const Registered* registered_variable(const void* key) {
    if (const auto found = variables.find(key); found != variables.end()) return &found->second;
    for (const auto& [_, variable] : variables) {
        if (settings().names_as_symbols && key && !strcmp(variable.name, static_cast<const char*>(key))) return &variable;
    }
    return nullptr;
}

Status find_variable(Device& device, const void* key, Module*& module, const Variable*& variable) {
    const Registered* registered = registered_variable(key);
    if (!registered) return cudaErrorInvalidSymbol;
    TRY(load(device, *registered->image, module));
    const auto found = module->variables.find(registered->name);
    if (found == module->variables.end()) return cudaErrorInvalidSymbol;
    variable = &found->second;
    return variable->bytes == registered->bytes && variable->constant == registered->constant ? cudaSuccess : cudaErrorInvalidSymbol;
}

// Makes one end of a copy point into a symbol. `host` is the one direction that
// may have host memory at its other end.
Status aim(Device& device, Copy& copy, const void* key, size_t offset, cudaMemcpyKind host) {
    Module* module;
    const Variable* variable;
    TRY(find_variable(device, key, module, variable));
    if (offset > variable->bytes || copy.bytes > variable->bytes - offset) {
        if (!settings().no_bounds) return cudaErrorInvalidValue;
        copy.bytes = offset > variable->bytes ? 0 : variable->bytes - offset;
    }
    if (copy.kind != host && copy.kind != cudaMemcpyDeviceToDevice && copy.kind != cudaMemcpyDefault) {
        return cudaErrorInvalidMemcpyDirection;
    }
    if (host == cudaMemcpyHostToDevice) {
        copy.dst = variable->address + offset;
    } else {
        copy.src = variable->address + offset;
    }
    return cudaSuccess;
}

Status launch_registered(Device& device, const void* key, dim3 grid, dim3 block, void** args, size_t shared, void* stream) {
    const auto registered = functions.find(key);
    if (registered == functions.end()) return cudaErrorInvalidDeviceFunction;
    Module* module;
    TRY(load(device, *registered->second.image, module));
    const auto found = module->functions.find(registered->second.name);
    if (found == module->functions.end()) return cudaErrorSymbolNotFound;
    return launch(device, found->second, grid, block, args, shared, stream);
}

// What the <<<...>>> syntax has set aside for the next launch.
thread_local struct {
    uint3 grid, block;
    size_t shared;
    cudaStream_t stream;
} configuration;

}  // namespace

void standin::load_registered(Device& device) {
    Module* module;
    for (Image* image : images) load(device, *image, module);  // a failure waits for the image's first use
}

void standin::unload_registered(Device& device) {
    for (Image* image : images) image->loaded.erase(&device);
}

// The lines that start with "# register" hold all that a registration says but
// its addresses, so that two programs' lines can be compared.

API void** __cudaRegisterFatBinary(void* pointer) {
    ENTER(pointer);
    const auto* wrapper = static_cast<const __fatBinC_Wrapper_t*>(pointer);
    const bool aligned = (reinterpret_cast<uintptr_t>(wrapper) | reinterpret_cast<uintptr_t>(wrapper->data)) % 8 == 0;
    log_line("# register fatbin magic=%x version=%d aligned=%d header=%llx extra=%d", wrapper->magic, wrapper->version, aligned,
             wrapper->data[0], wrapper->filename_or_fatbins != nullptr);
    images.push_back(new Image{wrapper});
    return reinterpret_cast<void**>(images.back());
}

API void __cudaRegisterFunction(void** handle, const char* key, char* function, const char* name, int thread_limit, uint3* tid,
                                uint3* bid, dim3* block, dim3* grid, int* warp) {
    ENTER(handle, key);
    log_line("# register function %s %s limit=%d extra=%d", function, name, thread_limit, tid || bid || block || grid || warp);
    functions[key] = {reinterpret_cast<Image*>(handle), name};
}

API void __cudaRegisterVar(void** handle, char* key, char* address, const char* name, int external, size_t bytes, int constant,
                           int global) {
    ENTER(handle, key);
    log_line("# register variable %s %s extern=%d bytes=%llu constant=%d global=%d", address, name, external,
             static_cast<unsigned long long>(bytes), constant, global);
    variables[key] = {reinterpret_cast<Image*>(handle), name, bytes, constant != 0};
}

API void __cudaRegisterFatBinaryEnd(void** handle) {
    ENTER(handle);
    log_line("# register end");
    reinterpret_cast<Image*>(handle)->ended = true;
}

API void __cudaUnregisterFatBinary(void** handle) {
    ENTER(handle);
    reinterpret_cast<Image*>(handle)->ended = false;
}

API char __cudaInitModule(void**) { return 1; }

API cudaError_t cudaGetSymbolAddress(void** out, const void* symbol) {
    ENTER(out, symbol);
    return with_context(call, [&](Device& device) -> Status {
        Module* module;
        const Variable* variable;
        TRY(find_variable(device, symbol, module, variable));
        return *out = reported_address(*module, *variable), cudaSuccess;
    });
}

API cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    ENTER(symbol, src, bytes, offset, kind);
    Copy copy{nullptr, src, bytes, kind};
    return IN_CONTEXT(TRY(aim(device, copy, symbol, offset, cudaMemcpyHostToDevice)); return copy_sync(call, device, copy));
}

API cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                        cudaStream_t stream) {
    ENTER(symbol, src, bytes, offset, kind, stream);
    Copy copy{nullptr, src, bytes, kind};
    return IN_CONTEXT(TRY(aim(device, copy, symbol, offset, cudaMemcpyHostToDevice)); return copy_async(call, device, copy, stream));
}

API cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    ENTER(dst, symbol, bytes, offset, kind);
    Copy copy{dst, nullptr, bytes, kind};
    return IN_CONTEXT(TRY(aim(device, copy, symbol, offset, cudaMemcpyDeviceToHost)); return copy_sync(call, device, copy));
}

API cudaError_t cudaLaunchKernel(const void* key, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t stream) {
    ENTER(key, grid.x, grid.y, grid.z, block.x, block.y, block.z, args, shared, stream);
    return IN_CONTEXT(return launch_registered(device, key, grid, block, args, shared, stream));
}

// The calls that nvcc makes of <<<...>>>.

API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    configuration = {grid, block, shared, stream};
    return 0;
}

API cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream) {
    *grid = configuration.grid, *block = configuration.block, *shared = configuration.shared;
    *static_cast<cudaStream_t*>(stream) = configuration.stream;
    return cudaSuccess;
}

API cudaError_t __cudaGetKernel(cudaKernel_t* out, const void* key) {
    *out = static_cast<cudaKernel_t>(const_cast<void*>(key));
    return cudaSuccess;
}

API cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, args, shared, stream);
}
