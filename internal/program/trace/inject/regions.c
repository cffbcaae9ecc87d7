#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "results.h"

static struct region {
  struct region *next;
  const void *context, *owner;
  uint64_t address, bytes, number;
  enum flag flags;
} *regions;
// No CUDA call is made under it, since the driver calls us under locks of its own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

enum { MAX_CONTEXTS = 256 };
static _Atomic(CUcontext) contexts[MAX_CONTEXTS];
static atomic_bool exited;

static struct region *region_at(uint64_t address) {
  struct region *r = regions;
  while (r && address - r->address >= r->bytes) r = r->next;
  return r;
}

void region_add(const void *context, const void *owner, uint64_t address, size_t bytes) {
  if (region_holds(address)) return;  // a variable may be looked up many times
  uint64_t number = result_due("managed or pinned memory that could not be read at its end");
  struct region *r = malloc(sizeof *r);
  if (!r) return;
  pthread_mutex_lock(&lock);
  *r = (struct region){regions, context, owner, address, bytes, number, REGION};
  regions = r;
  pthread_mutex_unlock(&lock);
}

bool region_holds(uint64_t address) {
  pthread_mutex_lock(&lock);
  bool found = region_at(address);
  pthread_mutex_unlock(&lock);
  return found;
}

void region_note_copy(uint64_t address) {
  pthread_mutex_lock(&lock);
  struct region *r = region_at(address);
  if (r) r->flags = STAGING;
  pthread_mutex_unlock(&lock);
}

static void save(const struct region *r) {
  // A program may free memory that it registered, without telling CUDA.
  uint64_t page = r->address & -(uint64_t)getpagesize();
  if (msync((void *)page, r->address + r->bytes - page, MS_ASYNC) == 0) result_save(r->number, one_row(r->address, r->bytes), r->flags);
}

// finish_work waits for every context. After a fault, the host may not touch managed memory.
static bool finish_work(void) {
  if (exited) return false;
  bool sound = true;
  for (int i = 0; i < MAX_CONTEXTS; i++) {
    CUcontext context = contexts[i];
    if (!context || nv.cuCtxPushCurrent_v2(context) != CUDA_SUCCESS) continue;
    CUresult status = nv.cuCtxSynchronize();
    nv.cuCtxPopCurrent_v2(&context);
    if (status == CUDA_SUCCESS) continue;
    emit((struct event){CALL_FAILED, .status = status});
    sound = false;
  }
  return sound;
}

static bool is_of(const struct region *r, uint64_t key) {
  return r->address == key || (uintptr_t)r->owner == key || (uintptr_t)r->context == key;
}

static void drop(uint64_t key, bool saving) {
  pthread_mutex_lock(&lock);
  for (struct region **link = &regions; *link;) {
    struct region *r = *link;
    if (!is_of(r, key)) {
      link = &r->next;
      continue;
    }
    if (saving) save(r);
    *link = r->next;
    free(r);
  }
  pthread_mutex_unlock(&lock);
}

void region_free(uint64_t key) {
  bool any = false;
  pthread_mutex_lock(&lock);
  for (const struct region *r = regions; r && key; r = r->next) any |= is_of(r, key);
  pthread_mutex_unlock(&lock);
  if (any) drop(key, finish_work());
}

static void replace_context(CUcontext old, CUcontext new) {
  for (int i = 0; i < MAX_CONTEXTS; i++) {
    CUcontext expected = old;
    if (atomic_compare_exchange_strong(&contexts[i], &expected, new)) return;
  }
}

void context_began(CUcontext context) { replace_context(NULL, context); }

void context_ended(CUcontext context) {
  replace_context(context, NULL);
  drop((uintptr_t)context, false);
}

void settle(void) {
  if (!finish_work()) return;
  pthread_mutex_lock(&lock);
  for (const struct region *r = regions; r; r = r->next) save(r);
  pthread_mutex_unlock(&lock);
}

void settle_for_good(void) {
  settle();
  exited = true;
}
