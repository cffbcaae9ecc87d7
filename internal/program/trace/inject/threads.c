#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "inject.h"

static pthread_key_t ending;
static __thread uint64_t number;
static __thread struct block {
  struct block *next;
  void **pointer;
  _Alignas(16) char memory[];
} *blocks;

static void on_end(void *unused) {
  emit((struct event){THREAD_ENDED, .thread = number});
  while (blocks) {
    struct block *block = blocks;
    blocks = block->next;
    *block->pointer = NULL;
    free(block);
  }
}

__attribute__((constructor)) static void make_key(void) { pthread_key_create(&ending, on_end); }

uint64_t thread_number(void) {
  static _Atomic uint64_t count;
  if (!number) {
    number = ++count;
    pthread_setspecific(ending, &number);
  }
  return number;
}

// pointer is a variable of the thread's. It gets zeroed memory on the first call, or stays NULL.
void *thread_memory(void **pointer, size_t bytes) {
  if (*pointer) return *pointer;
  struct block *block = calloc(1, sizeof *block + bytes);
  if (!block) return NULL;
  thread_number();
  block->next = blocks;
  block->pointer = pointer;
  blocks = block;
  return *pointer = block->memory;
}
