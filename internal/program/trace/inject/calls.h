// The rules by which dispatch.c hands out calls, and what their handlers share.
#pragma once

#include "nvidia.h"

// A call is a callback that is being handled.
struct call {
  const CUpti_CallbackData *data;
  const struct rule *rule;
  bool per_thread;  // whether its default stream is the thread's own
};

// A rule handles the calls of one name, in all their versions. It finds their
// arguments by offset, or has NONE for one that they lack. A name that ends in *
// stands for all that start with it.
struct rule {
  const char *name;
  void (*entered)(const struct call *), (*succeeded)(const struct call *), (*failed)(const struct call *);
  enum kind kind;
  int stream, first, second, bytes;
  bool in_graph;
};
enum { NONE = -1 };
#define AT(call, field) offsetof(call##_params, field)

uint64_t argument(const struct call *call, int offset);
#define FIRST(type, call) ((type)argument(call, (call)->rule->first))
// stream_of gives the default stream its handle.
CUstream stream_of(const struct call *call, CUstream stream);
bool is_capturing(CUstream stream);
// variable_bytes returns the size of what a look-up found, or 0. The rule's kind is MODULE if it looked in one.
size_t variable_bytes(const struct call *call);
// memory_type returns 0 for pageable host memory. The host may read an address only if its type is at most CU_MEMORYTYPE_HOST.
CUmemorytype memory_type(uint64_t address);

extern const struct rule rules[];  // the last has no name

// note_setup marks the thread's symbol call, if it is in one.
void note_setup(enum flag flag);
bool is_resetting(void);
