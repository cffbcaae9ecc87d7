// The runtime does its work through the driver, so the driver's calls show what
// every kind of program does. The runtime's symbol calls add only their own time
// and failures.
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

static __thread struct {
  uint64_t start, stamp, left_out;
  uint16_t set_up;  // the flags for what a symbol call had to do first
  // In a symbol call of the runtime, events wait here for its end.
  bool in_symbol_call;
  struct event held[2];
  int holding;
  uint64_t looked_up;
} thread;

uint64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000ull + t.tv_nsec;
}

bool in_symbol_call(void) { return thread.in_symbol_call; }

void note_setup(enum flag flag) { thread.set_up |= flag; }

void start_clock(const struct call *call) {
  if (thread.in_symbol_call) return;
  nv.cuptiGetTimestamp(&thread.stamp);
  thread.left_out = thread.set_up = 0;
  thread.start = now();
}

void leave_out(uint64_t ns) { thread.left_out += ns; }

// The first event of a call gets all of its time.
static struct event timed(struct event event) {
  if (!thread.start) return event;
  event.start = thread.stamp;
  event.ns = now() - thread.start - thread.left_out;
  event.flags |= thread.set_up;
  thread.start = 0;
  return event;
}

void report_copy(struct event event) {
  if (thread.in_symbol_call && thread.holding < 2) {
    thread.held[thread.holding++] = event;
    return;
  }
  event.flags |= BY_ADDRESS;
  emit(event.flags & FILLS ? event : timed(event));
}

static void enter_symbol_call(const struct call *call) {
  start_clock(call);
  thread.in_symbol_call = true;
  thread.holding = thread.looked_up = 0;
}

static void leave_symbol_call(const struct call *call) {
  thread.in_symbol_call = false;
  for (int i = 0; i < thread.holding; i++) emit(timed(thread.held[i]));
}

// pointer_at returns 0 for an address that cannot be read.
static uint64_t pointer_at(uint64_t address) {
  uint64_t pointer = 0;
  int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  if (memory < 0) return 0;
  if (pread(memory, &pointer, sizeof pointer, address) != sizeof pointer) pointer = 0;
  close(memory);
  return pointer;
}

// The call has only an address on the host, which gpubench looks up in the file that
// holds it. C++ takes the symbol by reference, so a pointer in its place comes as
// the address of that pointer.
static void symbol_call_failed(const struct call *call) {
  thread.in_symbol_call = false;
  struct event event = timed((struct event){COPY_FAILED, .status = status_of(call)});
  uint64_t symbol = FIRST(uint64_t, call), pointer = pointer_at(symbol);
  event.site = program_site(call);
  event.offset = argument(call, call->rule->second);
  event.bytes = argument(call, call->rule->bytes);
  event.hash = address_name(symbol);
  event.module = address_name(pointer);
  event.object = thread.looked_up;
  if (!event.object) event.object = symbol_at(symbol).name;
  if (!event.object) event.object = symbol_at(pointer).name;
  emit(event);
}

static void took_address(const struct call *call) {
  thread.in_symbol_call = false;
  emit((struct event){EXPOSED, .object = symbol_at((uint64_t)*PARAMS(cudaGetSymbolAddress_v3020, call)->devPtr).symbol});
}

// The look-ups have the same arguments.

static void note_lookup(const struct call *call) { thread.looked_up = name_of(PARAMS(cuModuleGetGlobal_v2, call)->name); }

size_t variable_bytes(const struct call *call) {
  const cuModuleGetGlobal_v2_params *p = call->data->functionParams;
  if (p->bytes) return *p->bytes;
  size_t bytes = 0;
  if (call->rule->kind == MODULE_LOADED) nv.cuModuleGetGlobal_v2(NULL, &bytes, p->hmod, p->name);
  else if (nv.cuLibraryGetGlobal(NULL, &bytes, (CUlibrary)p->hmod, p->name)) nv.cuLibraryGetManaged(NULL, &bytes, (CUlibrary)p->hmod, p->name);
  return bytes;
}

static void looked_up(const struct call *call) {
  const cuModuleGetGlobal_v2_params *p = call->data->functionParams;
  note_lookup(call);
  if (!p->dptr) return;
  struct place known = symbol_at(*p->dptr);
  if (known.symbol && !known.offset && known.name == thread.looked_up) return;  // a program may ask before every copy
  CUmodule module = p->hmod;
  if (call->rule->kind != MODULE_LOADED) nv.cuLibraryGetModule(&module, (CUlibrary)p->hmod);
  symbol_add(call->data->context, p->hmod, module, *p->dptr, variable_bytes(call), thread.looked_up);
  if (!thread.in_symbol_call) emit((struct event){EXPOSED, .object = symbol_at(*p->dptr).symbol});
}

static void unloaded(const struct call *call) { symbols_drop(FIRST(void *, call)); }

#define SYMBOL_COPY(name)                                                                          \
  {#name "_v*", enter_symbol_call, leave_symbol_call, symbol_call_failed, .first = AT(name##_v3020, symbol), \
   .second = AT(name##_v3020, offset), .bytes = AT(name##_v3020, count)}

const struct rule symbol_rules[] = {
    SYMBOL_COPY(cudaMemcpyToSymbol),
    SYMBOL_COPY(cudaMemcpyToSymbolAsync),
    SYMBOL_COPY(cudaMemcpyFromSymbol),
    SYMBOL_COPY(cudaMemcpyFromSymbolAsync),
    {"cudaGetSymbolAddress_v*", enter_symbol_call, took_address, symbol_call_failed, .first = AT(cudaGetSymbolAddress_v3020, symbol),
     .second = NONE, .bytes = NONE},
    {"cuda*Symbol*", enter_symbol_call, leave_symbol_call, leave_symbol_call},

    {"cuModuleGetGlobal_v2", NULL, looked_up, note_lookup, MODULE_LOADED},
    {"cuLibraryGetGlobal", NULL, looked_up, note_lookup},
    {"cuModuleUnload", NULL, unloaded},
    {"cuLibraryUnload", NULL, unloaded},
    {NULL},
};
