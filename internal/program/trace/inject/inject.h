// The library that the CUDA driver loads into a traced program. It turns CUPTI's
// callbacks into events, and judges nothing: package trace does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// event.go has the same kinds, flags and layout, and says what they mean.
enum kind {
  NAME = 1, REFUSED, DEVICE, UNFOLLOWED, CALL_FAILED, THREAD_ENDED, EXITED,
  CONTEXT_MADE, CONTEXT_SHARED, CONTEXT_ENDED, MODULE_LOADED, MODULE_UNLOADED,
  SYMBOL, SYMBOL_ENDED, EXPOSED, SHADOW_CHANGED,
  WRITE, READ, COPY_FAILED, COMPARED,
  LAUNCH, TIMED,
  STREAM_MADE, STREAM_ENDED, STREAM_DONE, CONTEXT_DONE, BARRIER,
  MARK, CONTEXT_MARK, MARK_AWAITED, MARK_DONE, MARK_ENDED,
  NODE_MADE, GRAPH_MADE, NODE, EDGE, NODE_REPLACED, NODE_SWITCHED, GRAPH_LAUNCH, GRAPH_ENDED,
  RESULT_DUE, RESULT_SAVED, DEVICE_PRINTS, FILE_LOADED, UPLOAD_SAVED,
};

enum flag {
  WAITS = 1, LANDS = 2, FILLS = 4, STRIDED = 8, BY_ADDRESS = 16, MADE_CONTEXT = 32, LOADED_MODULE = 64,
  RESET = 128, NON_BLOCKING = 256, ASSUMED = 512, SNAPSHOT = 1024, REGION = 2048, STAGING = 4096,
};

struct event {
  uint16_t kind, flags;
  uint32_t status;
  uint64_t thread, site, context, stream, graph, node, module, object, offset, bytes, hash, start, ns;
};

// with_results says that tune is the reader. It wants what comes back from the
// device, and none of the evidence for findings.
extern bool with_results;

// ring.c: the file through which events reach gpubench.
bool ring_open(const char *dir);
bool ring_is_open(void);
void emit(struct event event);
// name_of returns a number that stands for text in events, and 0 for NULL.
uint64_t name_of(const char *text);
// digest is keyed by a secret that never leaves the process.
uint64_t digest(const void *data, size_t bytes);

// symbols.c: the device addresses that belong to variables.
struct place {
  uint64_t symbol, name, offset, room;  // symbol is 0 outside every variable, and room is the bytes up to its end
  const void *context;
};
void symbol_add(const void *context, const void *owner, const void *module, uint64_t address, uint64_t bytes, uint64_t name);
struct place symbol_at(uint64_t address);
// symbols_drop forgets the variables of a context, a module or a library.
void symbols_drop(const void *owner);

// threads.c: the number of the calling thread, and memory that lasts as long as it does.
uint64_t thread_number(void);
void *thread_memory(void **pointer, size_t bytes);

// sites.c: places in the host's code and data.
// site_of names a call and its callers, which are the frames above an address on the stack.
uint64_t site_of(const char *call, const void *frame);
// address_name names an address as "OFFSET FILE", or returns 0 if it is in no file.
uint64_t address_name(uint64_t address);

// shadows.c
void report_shadows(void);
