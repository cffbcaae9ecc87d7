#include <memory>

#include "core.h"

namespace standin {
namespace {

// A point in a stream, and the time at which the stream reached it.
struct Mark {
    Stream* stream;
    uint64_t position;
    int64_t time_ns = 0;
};

struct Event {
    Device* device;
    bool timing;
    std::shared_ptr<Mark> mark = nullptr;
};

// The handles that are valid.
auto& streams = *new std::set<void*>;
auto& events = *new std::set<void*>;
auto& graphs = *new std::set<void*>;
auto& instances = *new std::set<void*>;

// A real queue is finite too, and holds the host back when it is full.
constexpr size_t queue_depth = 1024;

template <class T>
Status find(const std::set<void*>& valid, void* handle, T*& out) {
    if (!valid.count(handle)) return cudaErrorInvalidResourceHandle;
    out = static_cast<T*>(handle);
    return cudaSuccess;
}

Status issue(std::set<void*>& valid, void* handle, void** out) {
    if (!out) return cudaErrorInvalidValue;
    valid.insert(*out = handle);
    return cudaSuccess;
}

Stream& queue_of(Stream& stream) { return stream.blocking ? stream.device->default_stream : stream; }

void run_until(Stream& stream, uint64_t position) {
    while (stream.started < position) {
        const Work work = std::move(stream.queue.front());
        stream.queue.pop_front();
        stream.started++;
        if (!sticky) work();
    }
}

// Waiting, or an event, on a stream that is capturing spoils the capture.
Status outside_capture(Stream& stream) {
    if (!stream.capture) return cudaSuccess;
    stream.capture_spoilt = true;
    return cudaErrorStreamCaptureUnsupported;
}

}  // namespace

Status find_stream(Device& device, void* handle, Stream*& stream) {
    if (handle) return find(streams, handle, stream);
    stream = &device.default_stream;
    return cudaSuccess;
}

void enqueue(Stream& stream, Work work) {
    if (stream.capture) return stream.capture->work.push_back(std::move(work));
    Stream& owner = queue_of(stream);
    if (owner.queue.size() == queue_depth) run_until(owner, owner.started + 1);
    owner.queue.push_back(std::move(work));
    owner.issued++;
}

void drain(Stream& stream) { run_until(queue_of(stream), queue_of(stream).issued); }

// The default stream goes last, to expose work that counts on waiting for it.
Status synchronize(Device& device) {
    log_place(device.ordinal);
    for (Stream* stream : device.streams) TRY(outside_capture(*stream));
    for (Stream* stream : device.streams) drain(*stream);
    drain(device.default_stream);
    return sticky;
}

Status stream_create(Device& device, bool blocking, void** out) {
    Stream* stream = new Stream{&device, blocking};
    device.streams.insert(stream);
    return issue(streams, stream, out);
}

// The Stream itself stays, since marks may point to it.
Status stream_destroy(void* handle) {
    Stream* stream;
    TRY(find(streams, handle, stream));
    drain(*stream);
    stream->device->streams.erase(stream);
    streams.erase(handle);
    return cudaSuccess;
}

Status stream_synchronize(Device& device, void* handle) {
    Stream* stream;
    TRY(find_stream(device, handle, stream));
    TRY(outside_capture(*stream));
    drain(*stream);
    return sticky;
}

Status stream_wait(Device& device, void* stream_handle, void* event_handle) {
    Stream* stream;
    Event* event;
    TRY(find_stream(device, stream_handle, stream));
    TRY(find(events, event_handle, event));
    TRY(outside_capture(*stream));
    if (event->mark) enqueue(*stream, [mark = event->mark] { run_until(*mark->stream, mark->position); });
    return cudaSuccess;
}

Status event_create(Device& device, bool timing, void** out) { return issue(events, new Event{&device, timing}, out); }

Status event_destroy(void* handle) {
    Event* event;
    TRY(find(events, handle, event));
    events.erase(handle);
    delete event;
    return cudaSuccess;
}

Status event_record(Device& device, void* event_handle, void* stream_handle) {
    Stream* stream;
    Event* event;
    TRY(find_stream(device, stream_handle, stream));
    TRY(find(events, event_handle, event));
    if (event->device != stream->device) return cudaErrorInvalidResourceHandle;
    TRY(outside_capture(*stream));
    Stream& owner = queue_of(*stream);
    event->mark = std::make_shared<Mark>(Mark{&owner, owner.issued + 1});
    enqueue(owner, [mark = event->mark] { mark->time_ns = now_ns(); });
    return cudaSuccess;
}

Status event_synchronize(void* handle) {
    Event* event;
    TRY(find(events, handle, event));
    if (event->mark) run_until(*event->mark->stream, event->mark->position);
    return sticky;
}

Status event_elapsed(float* milliseconds, void* start_handle, void* end_handle) {
    Event *start, *end;
    TRY(find(events, start_handle, start));
    TRY(find(events, end_handle, end));
    if (!milliseconds) return cudaErrorInvalidValue;
    if (!start->mark || !end->mark || !start->timing || !end->timing || start->device != end->device) {
        return cudaErrorInvalidResourceHandle;
    }
    if (!start->mark->time_ns || !end->mark->time_ns) return cudaErrorNotReady;
    *milliseconds = (end->mark->time_ns - start->mark->time_ns) / 1e6;
    log_line("# elapsed %lld", static_cast<long long>(end->mark->time_ns - start->mark->time_ns));
    return cudaSuccess;
}

Status capture_begin(Device& device, void* handle) {
    Stream* stream;
    if (!handle) return cudaErrorStreamCaptureUnsupported;
    TRY(find_stream(device, handle, stream));
    if (stream->capture) return cudaErrorIllegalState;
    stream->capture = new Graph{stream->device, {}};
    stream->capture_spoilt = false;
    return cudaSuccess;
}

Status capture_end(Device& device, void* handle, void** out) {
    Stream* stream;
    TRY(find_stream(device, handle, stream));
    Graph* graph = stream->capture;
    if (!graph) return cudaErrorIllegalState;
    stream->capture = nullptr;
    if (!stream->capture_spoilt) return issue(graphs, graph, out);
    delete graph;
    return cudaErrorStreamCaptureInvalidated;
}

Status graph_instantiate(void* handle, void** out) {
    Graph* graph;
    if (find(graphs, handle, graph)) return cudaErrorInvalidValue;
    return issue(instances, new Graph(*graph), out);
}

Status graph_destroy(void* handle, bool instance) {
    if (!(instance ? instances : graphs).erase(handle)) return cudaErrorInvalidValue;
    delete static_cast<Graph*>(handle);
    return cudaSuccess;
}

Status graph_launch(Device& device, void* handle, void* stream_handle) {
    Stream* stream;
    Graph* graph;
    TRY(find_stream(device, stream_handle, stream));
    if (find(instances, handle, graph) || graph->device != stream->device) return cudaErrorInvalidValue;
    for (const Work& work : graph->work) enqueue(*stream, work);
    return cudaSuccess;
}

}  // namespace standin
