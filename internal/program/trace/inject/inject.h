// The library that the CUDA driver loads into a traced program. It turns CUPTI's
// callbacks into events, and judges nothing: package trace does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// event.go has the same kinds, flags and layout, and says what they mean.
enum kind {
  NAME = 1, REFUSED, DEVICE, MODULE,
  CONTEXT_ENDED, SYMBOL, SYMBOL_ENDED, EXPOSED,
  WRITE, READ, TOUCH, FAILED,
  LAUNCH, TIMED,
  STREAM_MADE, STREAM_ENDED, DOWNLOADING, STREAM_DONE, CONTEXT_DONE,
  MARK, MARK_AWAITED, MARK_DONE, MARK_ENDED, BARRIER,
  RESULT_DUE, RESULT_SAVED, CALL_FAILED, DEVICE_PRINTS, FILE_LOADED,
};

enum flag {
  ASYNC = 1, HASHED = 2, BY_ADDRESS = 4, CAPTURED = 8, MADE_CONTEXT = 16, RESET = 32, NON_BLOCKING = 64,
  LOADED_MODULE = 128, REGION = 256, STAGING = 512,
};

struct event {
  uint16_t kind, flags;
  uint32_t status;
  uint64_t context, stream, object, offset, bytes, hash, ns;
};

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
  uint64_t symbol, name, offset;  // symbol is 0 outside every variable
};
void symbol_add(const void *context, const void *owner, uint64_t address, uint64_t bytes, uint64_t name);
struct place symbol_at(uint64_t address);
// symbols_drop forgets the variables of a context, a module or a library.
void symbols_drop(const void *owner);
