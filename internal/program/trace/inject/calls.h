// The rules by which dispatch.c hands out calls, and what their handlers share.
#pragma once

#include "nvidia.h"

// A call is a callback that is being handled.
struct call {
  const CUpti_CallbackData *data;
  const struct rule *rule;
  bool per_thread;  // whether its default stream is the thread's own
};

// A rule handles the calls whose names match its shell pattern, with or without
// _ptds or _ptsz. A version is part of the name, since it changes the arguments.
// The rule finds those by offset, or has NONE for one that the calls lack.
struct rule {
  const char *name;
  void (*entered)(const struct call *), (*succeeded)(const struct call *), (*failed)(const struct call *);
  enum kind kind;
  int stream, first, second, bytes;
  bool in_graph;
};
enum { NONE = -1 };
#define AT(call, field) offsetof(call##_params, field)
#define ON(name, handler, kind, stream, first) {#name, NULL, handler, NULL, kind, stream, first}

// The last rule of a table has no name.
extern const struct rule symbol_rules[], copy_rules[], order_rules[], graph_rules[];

// rules.c: the first rule that matches a name in a table, or in all tables. It is NULL if none does.
const struct rule *rule_in(const struct rule *table, const char *name);
const struct rule *rule_for(const char *name);
// unfollowed reports a call that may write to variables or order work in ways that no event shows.
void unfollowed(const struct call *call);

// calls.c
uint64_t argument(const struct call *call, int offset);
#define FIRST(type, call) ((type)argument(call, (call)->rule->first))
#define PARAMS(name, call) ((const name##_params *)(call)->data->functionParams)
int status_of(const struct call *call);
// stream_of gives the default stream its handle.
CUstream stream_of(const struct call *call, CUstream stream);
CUstream stream_in(const struct call *call);
bool is_capturing(CUstream stream);
void began_capture(const struct call *call);
// memory_type returns 0 for pageable host memory. The host may read an address only if its type is at most CU_MEMORYTYPE_HOST.
CUmemorytype memory_type(uint64_t address);
// on_stream starts an event in a call's context and thread, and in a stream that has its handle.
struct event on_stream(const struct call *call, enum kind kind, CUstream stream);
// A call of the runtime does its work through the driver, and is the one that the program made.
void enter_runtime(const CUpti_CallbackData *data);
void leave_runtime(void);
const char *program_call(const struct call *call);
uint64_t program_site(const struct call *call);

// symbol_calls.c
// note_setup marks the thread's symbol call, if it is in one.
void note_setup(enum flag flag);
// variable_bytes returns the size of what a look-up found, or 0. The rule's kind is MODULE_LOADED if it looked in a module.
size_t variable_bytes(const struct call *call);
bool in_symbol_call(void);
// The clock of a copy runs from the program's call to report_copy, or in a symbol call to that call's end.
void start_clock(const struct call *call);
uint64_t now(void);
void leave_out(uint64_t ns);
void report_copy(struct event event);

// copies.c: a transfer has 0 for an array's address. A fill has its pattern for a source.
struct transfer {
  uint64_t to, from, bytes;
  enum flag flags;  // FILLS and STRIDED
};
struct transfer volume_transfer(const CUDA_MEMCPY3D *copy);
struct transfer fill_transfer(uint64_t to, uint32_t value, size_t element, size_t width, size_t height, size_t pitch);
// report_transfer reports the variables that it reads and writes, and returns whether there are any.
bool report_transfer(struct event event, struct transfer transfer, void (*report)(struct event));

// compare.c: a comparison is begun before an upload, and ended after it. Its number is 0 if there is none.
void compare_begin(CUstream stream, struct place place, uint64_t address, size_t bytes, bool waits);
uint32_t compare_end(void);
// note_upload reports whether the range was uploaded before.
bool note_upload(struct place place, size_t bytes, uint64_t hash);
// compare_collect reports those that the device has finished. It also forgets those of a context, if it is given one.
void compare_collect(const void *ending);

// order.c
// name_kernel gives an event a kernel's name and module. The name may be NULL.
struct event name_kernel(struct event event, CUfunction kernel, const char *name);
void forget_kernels(void);
bool is_resetting(void);

// graphs.c: captured reports whether a stream took a call into a graph, and if so notes where the call was made.
bool captured(const struct call *call, CUstream stream);
