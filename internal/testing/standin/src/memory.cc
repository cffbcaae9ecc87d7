#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core.h"

namespace standin {
namespace {

struct Allocation : Block {
    void* raw;
};

auto& blocks = *new std::map<const char*, Allocation>;

constexpr size_t capacity = size_t{2} << 30;
size_t in_use = 0;

// Checks one end of a copy, and says whether it lies in a block.
Status check_end(const void* address, size_t bytes, bool on_device, const Block*& block) {
    block = find_block(address);
    if (!address || (block && block->on_device()) != on_device) return cudaErrorInvalidValue;
    if (block && bytes > static_cast<size_t>(block->start + block->bytes - static_cast<const char*>(address))) {
        return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

bool on_device(const void* address) {
    const Block* block = find_block(address);
    return block && block->on_device();
}

void deliver(void* dst, const void* src, size_t bytes, bool corrupt) {
    memmove(dst, src, bytes);
    if (corrupt) static_cast<char*>(dst)[bytes / 2] ^= 0x5A;
}

// Starts a copy, and finishes it only where CUDA promises to: when it goes to
// pageable memory, and when a synchronous one has page-locked memory at one end.
Status start_copy(const Call& call, Stream& stream, Copy copy, bool async) {
    if (copy.kind < cudaMemcpyHostToHost || copy.kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    if (copy.bytes == 0) return cudaSuccess;
    const auto is = [&](cudaMemcpyKind kind) { return copy.kind == kind || copy.kind == cudaMemcpyDeviceToDevice; };
    const bool inferred = copy.kind == cudaMemcpyDefault;
    const bool to_device = inferred ? on_device(copy.dst) : is(cudaMemcpyHostToDevice);
    const bool from_device = inferred ? on_device(copy.src) : is(cudaMemcpyDeviceToHost);
    const Block *to, *from;
    TRY(check_end(copy.dst, copy.bytes, to_device, to));
    TRY(check_end(copy.src, copy.bytes, from_device, from));
    if (settings().short_pointers && to && to->space == Space::symbol && to->bytes == sizeof(void*)) {
        copy.bytes = std::min<size_t>(copy.bytes, 4);
    }

    const std::vector<int>& slow = settings().slow;
    if (std::count(slow.begin(), slow.end(), stream.device->physical)) spin_until(now_ns() + 100000);

    const bool corrupt = call.plan.corrupt;
    if (!from && to_device && !stream.capture) {  // the source is free again on return
        enqueue(stream, [copy, corrupt, staged = std::string(static_cast<const char*>(copy.src), copy.bytes)] {
            deliver(copy.dst, staged.data(), copy.bytes, corrupt);
        });
        return cudaSuccess;
    }
    enqueue(stream, [copy, corrupt] { deliver(copy.dst, copy.src, copy.bytes, corrupt); });
    if (!stream.capture && (!to || !from || (!async && !(to_device && from_device)))) drain(stream);
    return sticky;
}

}  // namespace

const Block* find_block(const void* address) {
    const char* byte = static_cast<const char*>(address);
    const auto after = blocks.upper_bound(byte);
    if (after == blocks.begin()) return nullptr;
    const Block& block = std::prev(after)->second;
    return byte < block.start + block.bytes ? &block : nullptr;
}

// Blocks are aligned to 256 bytes and never to a page. Only symbols start as zeros.
Status allocate(Device& device, Space space, size_t bytes, void** out) {
    if (!out) return cudaErrorInvalidValue;
    if (bytes > capacity - in_use) return cudaErrorMemoryAllocation;
    void* raw = calloc(bytes + 768, 1);
    if (!raw) return cudaErrorMemoryAllocation;
    char* start = reinterpret_cast<char*>((reinterpret_cast<uintptr_t>(raw) + 511) / 512 * 512 + 256);
    if (space != Space::symbol) memset(start, 0xCD, std::min<size_t>(bytes, 1 << 20));
    blocks[start] = {{start, bytes, space, &device}, raw};
    in_use += bytes;
    *out = start;
    return cudaSuccess;
}

Status release(void* address, bool on_device) {
    const auto found = blocks.find(static_cast<char*>(address));
    if (found == blocks.end() || found->second.on_device() != on_device || found->second.space == Space::symbol) {
        return cudaErrorInvalidValue;
    }
    for (Device* context : all_contexts()) TRY(synchronize(*context));
    in_use -= found->second.bytes;
    free(found->second.raw);
    blocks.erase(found);
    return cudaSuccess;
}

// The bytes stay, since modules point to them, but no call takes them any more.
void release_all(const Device& device) {
    for (auto block = blocks.begin(); block != blocks.end();) block = block->second.device == &device ? blocks.erase(block) : std::next(block);
}

Status map_host(void* host, unsigned flags, void** out) {
    const Block* block = find_block(host);
    if (!out || flags || !block || block->start != host || block->space != Space::mapped) return cudaErrorInvalidValue;
    *out = host;
    return cudaSuccess;
}

Status copy_sync(const Call& call, Device& device, Copy copy) { return start_copy(call, device.default_stream, copy, false); }

Status copy_async(const Call& call, Device& device, Copy copy, void* handle) {
    Stream* stream;
    TRY(find_stream(device, handle, stream));
    return start_copy(call, *stream, copy, true);
}

Status copy_peer(const Call& call, Device& device, Copy copy, Device& to, Device& from, void* stream) {
    const Block *dst = find_block(copy.dst), *src = find_block(copy.src);
    if (!dst || dst->device->ordinal != to.ordinal || !src || src->device->ordinal != from.ordinal) return cudaErrorInvalidValue;
    return copy_async(call, device, copy, stream);
}

}  // namespace standin
