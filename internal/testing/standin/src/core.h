// The core of both stand-ins: devices, memory, streams and modules. It is as
// strict as CUDA's documentation allows, so that code which is right only by
// luck fails here. Above all, work happens only when something waits for it.
// Every function expects the lock that a Call holds.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "settings.h"

namespace standin {

using Work = std::function<void()>;
struct Device;

struct Graph {
    Device* device;
    std::vector<Work> work;
};

struct Stream {
    Device* device;
    bool blocking = false;  // it shares the default stream's queue
    std::deque<Work> queue = {};
    uint64_t issued = 0, started = 0;
    Graph* capture = nullptr;
    bool capture_spoilt = false;
};

// A context: the one that a device starts with, or a further one of the same ordinal.
struct Device {
    int ordinal, physical, capability;
    bool has_context = false;
    std::set<Device*> peers = {};  // whose memory it has been given access to
    Stream default_stream = {this};
    std::set<Stream*> streams = {};
};

// Devices.

// Set by a kernel that faults, and from then on returned by every call.
extern Status sticky;

Status find_device(int ordinal, Device*& device);
Status open_context(Device& device);
Status add_context(const Device& device, Device*& context);
// Every context that has been opened.
const std::set<Device*>& all_contexts();
// Destroys a context, with its memory and peer access.
Status reset_context(Device& device);
Status enable_peer(Device& device, Device& peer);
Status disable_peer(Device& device, Device& peer);
Status device_name(const Device& device, char* name, int length);
Status pci_bus_id(const Device& device, char* text, int length);
bool can_access(const Device& device, const Device& peer);

constexpr int multiprocessors = 4, clock_khz = 1500000, l2_bytes = 4 << 20;

// Memory.

enum class Space { allocated, symbol, pinned, mapped };

struct Block {
    char* start;
    size_t bytes;
    Space space;
    Device* device;
    bool on_device() const { return space == Space::allocated || space == Space::symbol; }
};

// The block that holds an address, or null for pageable memory.
const Block* find_block(const void* address);
Status allocate(Device& device, Space space, size_t bytes, void** out);
Status release(void* address, bool on_device);
void release_all(const Device& device);
Status map_host(void* host, unsigned flags, void** out);

struct Copy {
    void* dst;
    const void* src;
    size_t bytes;
    cudaMemcpyKind kind;
};
Status copy_sync(const Call& call, Device& device, Copy copy);
Status copy_async(const Call& call, Device& device, Copy copy, void* stream);
Status copy_peer(const Call& call, Device& device, Copy copy, Device& to, Device& from, void* stream);

// Streams, events and graphs, by their handles.

Status find_stream(Device& device, void* handle, Stream*& stream);
void enqueue(Stream& stream, Work work);
void drain(Stream& stream);
Status synchronize(Device& device);

Status stream_create(Device& device, bool blocking, void** out);
Status stream_destroy(void* stream);
Status stream_synchronize(Device& device, void* stream);
Status stream_wait(Device& device, void* stream, void* event);
Status event_create(Device& device, bool timing, void** out);
Status event_destroy(void* event);
Status event_record(Device& device, void* event, void* stream);
Status event_synchronize(void* event);
Status event_elapsed(float* milliseconds, void* start, void* end);
Status capture_begin(Device& device, void* stream);
Status capture_end(Device& device, void* stream, void** graph);
Status graph_instantiate(void* graph, void** instance);
Status graph_destroy(void* graph, bool instance);
Status graph_launch(Device& device, void* instance, void* stream);

// Modules.

struct Variable {
    char* address;
    size_t bytes;
    bool constant;
};

struct Module;
struct HostKernel;

struct Function {
    Module* module;
    const HostKernel* host;  // null for a kernel that the stand-ins cannot run
};

// A fatbin on one device.
struct Module {
    Device* device;
    const void* fatbin;
    std::map<std::string, Variable> variables = {};
    std::map<std::string, Function> functions = {};
};

Status load_module(Device& device, const void* fatbin, Module*& module);
// The address that a look-up of the variable reports.
char* reported_address(const Module& module, const Variable& variable);
Status launch(Device& device, const Function& function, dim3 grid, dim3 block, void** args, size_t shared, void* stream);

// Kernels compiled for the host.

struct Param {
    size_t bytes;
    bool pointer;
};

struct HostKernel {
    std::vector<Param> params;
    void (*run)(dim3 grid, dim3 block, void** args);
};

const HostKernel* find_host_kernel(const std::string& name);
// Points the kernels' variable of this name at a device's instance.
void aim_host_variable(const std::string& name, void* instance);

}  // namespace standin
