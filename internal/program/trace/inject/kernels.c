// Device times come from CUPTI's activity records. A thread fetches them as the
// program runs, so that they take no more memory with time, and outlast a crash.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "calls.h"

enum { BUFFER_BYTES = 1 << 20, FLUSH_EVERY_US = 50000, EARLY_FLUSHES = 32 };

// Later versions of the record only add to the end of this one.
typedef CUpti_ActivityKernel9 kernel_record;

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
  *max_records = 0;
}

static void CUPTIAPI take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid) {
  CUpti_Activity *record = NULL;
  while (nv.cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS) {
    const kernel_record *kernel = (kernel_record *)record;
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !kernel->start || kernel->end < kernel->start) continue;
    uint64_t threads = (uint64_t)kernel->gridX * kernel->gridY * kernel->gridZ * kernel->blockX * kernel->blockY * kernel->blockZ;
    emit((struct event){TIMED, .object = name_of(kernel->name), .offset = kernel->blockX, .bytes = threads, .start = kernel->start,
                        .ns = kernel->end - kernel->start});
  }
  free(buffer);
}

static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool exiting;

static void flush(bool last) {
  if (!ring_is_open()) return;
  pthread_mutex_lock(&flushing);
  if (!exiting) {
    nv.cuptiActivityFlushAll(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    compare_collect(NULL);
  }
  exiting |= last;
  pthread_mutex_unlock(&flushing);
}

void flush_kernels(void) { flush(false); }

// A short process can crash or call _exit before the thread's first turn, so the
// first waits for kernels fetch their times too.
static atomic_bool launched;
static atomic_int early_flushes;

void note_launch(void) { atomic_store_explicit(&launched, early_flushes < EARLY_FLUSHES, memory_order_relaxed); }

void note_wait(void) {
  if (!launched) return;
  launched = false;
  early_flushes++;
  flush_kernels();
}

static void flush_at_exit(void) { flush(true); }

static void *keep_flushing(void *unused) {
  while (ring_is_open()) {
    usleep(FLUSH_EVERY_US);
    flush_kernels();
  }
  return NULL;
}

CUptiResult time_kernels(void) {
  // Threads that start here, CUPTI's among them, must take none of the program's signals.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  CUptiResult result = nv.cuptiActivityRegisterCallbacks(lend, take_back);
  if (result == CUPTI_SUCCESS) result = nv.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (result == CUPTI_SUCCESS) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_flushing, NULL) == 0) pthread_detach(thread);
    atexit(flush_at_exit);
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return result;
}
