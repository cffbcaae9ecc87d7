// Loads real fatbins: whether one fits a device, and what it holds, is read from
// the image itself and never from what the caller says of it.
#include <cstdio>
#include <cstring>

#include "core.h"

namespace standin {
namespace {

// The layouts of a fatbin, as nvcc 12 writes it, and of the 64-bit ELF files in it.
struct FatbinHeader {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
};
struct Entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t compressed_bytes, unused;
    uint16_t minor, major;  // for PTX, the version of its language
    uint32_t arch;
};
struct ElfHeader {
    char unused[40];
    uint64_t sections;
    char more_unused[12];
    uint16_t section_count, names_section;
};
struct Section {
    uint32_t name, type;
    uint64_t flags, address, offset, bytes;
    uint32_t link, info;
    uint64_t alignment, entry_bytes;
};
struct ElfSymbol {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, bytes;
};
constexpr uint32_t fatbin_magic = 0xBA55ED50, ptx_entry = 1, cubin_entry = 2, symbol_table = 2;
constexpr int elf_object = 1, elf_function = 2, elf_cuda_object = 13;

template <class T>
const T* at(const void* base, size_t offset) {
    return reinterpret_cast<const T*>(static_cast<const char*>(base) + offset);
}

bool is_tegra(uint32_t arch) { return arch == 53 || arch == 62 || arch == 72 || arch == 87 || arch == 101; }

// Tegra has no binary compatibility.
bool runs_on(uint32_t arch, uint32_t capability) {
    if (is_tegra(arch) || is_tegra(capability)) return arch == capability;
    return arch / 10 == capability / 10 && arch <= capability;
}

// Checks that the device can run the image, and finds any cubin and PTX that can be read.
Status choose(const Device& device, const FatbinHeader* fatbin, const void*& cubin, const char*& ptx) {
    const uint32_t capability = device.capability;
    Status fit = cudaErrorNoKernelImageForDevice;
    cubin = ptx = nullptr;
    for (size_t offset = 0; offset < fatbin->bytes;) {
        const Entry* entry = at<Entry>(fatbin, fatbin->header_bytes + offset);
        if (entry->header_bytes < sizeof(Entry)) return cudaErrorInvalidKernelImage;
        offset += entry->header_bytes + entry->bytes;
        if (entry->kind == cubin_entry) {
            if (!memcmp(at<char>(entry, entry->header_bytes), "\177ELF", 4)) cubin = at<char>(entry, entry->header_bytes);
            if (runs_on(entry->arch, capability) && !settings().force_jit) fit = cudaSuccess;
        } else if (entry->kind == ptx_entry && entry->arch <= capability && fit != cudaSuccess) {
            ptx = at<char>(entry, entry->header_bytes);
            // PTX 8.n came with CUDA 12.n, give or take the last releases, and 8.8 with 12.9.
            const int needs = (entry->major + 4) * 1000 + (entry->minor + (entry->minor > 6)) * 10;
            fit = settings().driver >= needs ? cudaSuccess : cudaErrorUnsupportedPtxVersion;
        }
    }
    return fit == cudaSuccess && !cubin && !ptx ? cudaErrorNotSupported : fit;
}

// Gives a variable its memory, which a misbehaviour may make it share.
Status place(const Module& module, const std::string& name, Variable& variable) {
    static auto& placed = *new std::map<std::pair<const void*, std::string>, char*>;
    const Settings& s = settings();
    const void* owner = s.shared_symbols ? module.fatbin : s.merged_externs ? static_cast<const void*>(module.device) : &module;
    char*& address = placed[{owner, name}];
    if (!address) TRY(allocate(*module.device, Space::symbol, variable.bytes, reinterpret_cast<void**>(&address)));
    variable.address = address;
    return cudaSuccess;
}

Status read_symbols(const void* cubin, Module& module) {
    const ElfHeader* elf = at<ElfHeader>(cubin, 0);
    const Section* sections = at<Section>(cubin, elf->sections);
    for (const Section* table = sections; table < sections + elf->section_count; table++) {
        for (size_t offset = 0; table->type == symbol_table && offset < table->bytes; offset += sizeof(ElfSymbol)) {
            const ElfSymbol& symbol = *at<ElfSymbol>(cubin, table->offset + offset);
            if (symbol.section == 0 || symbol.section >= elf->section_count) continue;
            const std::string name = at<char>(cubin, sections[table->link].offset + symbol.name);
            const std::string section = at<char>(cubin, sections[elf->names_section].offset + sections[symbol.section].name);
            const int type = symbol.info & 15;
            const bool constant = section == ".nv.constant3";
            if (type == elf_function) {
                module.functions[name] = {&module, find_host_kernel(name)};
            } else if ((type == elf_object || type == elf_cuda_object) && (constant || section.rfind(".nv.global", 0) == 0)) {
                TRY(place(module, name, module.variables[name] = {nullptr, symbol.bytes, constant}));
            }
        }
    }
    return cudaSuccess;
}

// Reads the kernels and the byte arrays that PTX declares, one on each line.
Status read_ptx(const char* ptx, Module& module) {
    for (const char* line = ptx; line; line = strchr(line + 1, '\n')) {
        char space[8], name[128];
        size_t bytes;
        if (sscanf(line, " .visible .entry %127[^(]", name) == 1) {
            module.functions[name] = {&module, find_host_kernel(name)};
        } else if (sscanf(line, " .%7s .align %*d .b8 %127[^[][%zu", space, name, &bytes) == 3) {
            TRY(place(module, name, module.variables[name] = {nullptr, bytes, !strcmp(space, "const")}));
        }
    }
    return cudaSuccess;
}

auto& modules = *new std::vector<Module*>;

// The module whose variables a kernel sees: its own, unless misbehaving.
const Module& variables_for(const Module& module) {
    for (const Module* other : modules) {
        const bool peers = module.device->peers.count(other->device) || other->device->peers.count(module.device);
        if (settings().peer_symbols && peers && other->fatbin == module.fatbin && other->device->ordinal < module.device->ordinal) {
            return *other;
        }
    }
    return module;
}

bool reachable(const Device& device, const void* address) {
    const Block* block = find_block(address);
    return block && (!block->on_device() || block->device == &device || device.peers.count(block->device));
}

void run(const Function& function, dim3 grid, dim3 block, std::vector<std::string> values) {
    const Module& module = *function.module;
    std::vector<void*> args;
    for (size_t i = 0; i < values.size(); i++) {
        args.push_back(values[i].data());
        if (function.host->params[i].pointer && !reachable(*module.device, *static_cast<void**>(args[i]))) {
            sticky = cudaErrorIllegalAddress;
            return;
        }
    }
    for (const auto& [name, variable] : variables_for(module).variables) aim_host_variable(name, variable.address);
    static unsigned private_copy = 0;
    if (settings().split_externs && function.host == find_host_kernel("read_in_user")) aim_host_variable("shared_value", &private_copy);
    function.host->run(grid, block, args.data());
}

}  // namespace

Status load_module(Device& device, const void* fatbin, Module*& module) {
    if (!fatbin || reinterpret_cast<uintptr_t>(fatbin) % 8 || at<FatbinHeader>(fatbin, 0)->magic != fatbin_magic) {
        return cudaErrorInvalidKernelImage;
    }
    const void* cubin;
    const char* ptx;
    TRY(choose(device, at<FatbinHeader>(fatbin, 0), cubin, ptx));
    Module* loaded = new Module{&device, fatbin};
    TRY(cubin ? read_symbols(cubin, *loaded) : read_ptx(ptx, *loaded));
    if (!cubin) log_line("# compiled");
    modules.push_back(module = loaded);
    log_line("# module %d", device.ordinal);
    return cudaSuccess;
}

char* reported_address(const Module& module, const Variable& variable) {
    if (!settings().wrong_address) return variable.address;
    static auto& decoys = *new std::map<const Variable*, void*>;
    void*& decoy = decoys[&variable];
    if (!decoy) allocate(*module.device, Space::symbol, variable.bytes, &decoy);
    return static_cast<char*>(decoy);
}

Status launch(Device& device, const Function& function, dim3 grid, dim3 block, void** args, size_t shared, void* handle) {
    Stream* stream;
    TRY(find_stream(device, handle, stream));
    if (stream->device != &device || function.module->device != &device) return cudaErrorInvalidResourceHandle;
    const uint64_t threads = uint64_t{block.x} * block.y * block.z;
    if (!grid.x || !grid.y || !grid.z || grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535 || !threads || threads > 1024) {
        return cudaErrorInvalidConfiguration;
    }
    if (shared > 48 << 10) return cudaErrorInvalidValue;
    if (!function.host || grid.y * grid.z * block.y * block.z != 1) return cudaErrorNotSupported;

    std::vector<std::string> values;
    size_t total = 0;
    for (const Param& param : function.host->params) {
        if (!args || !args[values.size()]) return cudaErrorInvalidValue;
        values.emplace_back(static_cast<const char*>(args[values.size()]), param.bytes);
        total += param.bytes;
    }
    if (total > 4096 && settings().driver < 12010) return cudaErrorNotSupported;
    enqueue(*stream, [function, grid, block, values] { run(function, grid, block, values); });
    return cudaSuccess;
}

}  // namespace standin
