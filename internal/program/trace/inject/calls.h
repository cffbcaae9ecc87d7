// What calls.c, which handles each call, offers to dispatch.c.
#pragma once

#include "nvidia.h"

// A call is a callback that is being handled.
struct call {
  const CUpti_CallbackData *data;
  const struct rule *rule;
  bool per_thread;  // whether its default stream is the thread's own
};

// A rule handles the calls of one name, in all their versions. It finds their
// arguments by offset, or has NONE for one that they lack.
struct rule {
  const char *name;
  void (*entered)(const struct call *), (*succeeded)(const struct call *), (*failed)(const struct call *);
  enum kind kind;
  int stream, first, second, bytes;
  bool in_graph;
};
enum { NONE = -1 };

extern const struct rule rules[];  // the last has no name

// note_setup marks the thread's symbol call, if it is in one.
void note_setup(enum flag flag);
bool is_resetting(void);
