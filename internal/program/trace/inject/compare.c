// Only the device knows whether an upload changed anything. So the destination is
// downloaded before and after, in the upload's own stream, and the two are compared.
// The data stay in pinned memory of the process.
#include <pthread.h>
#include <string.h>

#include "calls.h"

enum { POOL_BYTES = 4 << 20, POOLS = 32, RANGES = 1 << 12, FIRST_COMPARISONS = 1000, THEN_ONE_IN = 64 };

enum state { QUEUED, ARRIVED, ABANDONED };

struct comparison {
  volatile uint32_t state;  // the device sets ARRIVED
  uint32_t number;
  uint64_t bytes;
  char data[];  // before, and then after
};

// A pool is a context's comparisons in the order of their beginning. Those before `read` have been reported.
static struct pool {
  const void *context;
  char *memory;
  size_t read, written;
} pools[POOLS];

// A range is part of a variable that has been uploaded. One that loses its place starts afresh.
static struct range {
  uint64_t symbol, offset, bytes, hash, rewrites;
  bool repeated;
} ranges[RANGES];

// No CUDA call is made under it, since the driver calls us under locks of its own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static __thread struct {
  struct comparison *comparison;
  CUstream stream;
  uint64_t address;
  bool waits, failed;
} begun;

static struct range *range_of(struct place place) { return &ranges[(place.symbol * 977 + place.offset / 4) % RANGES]; }

static bool is_range(const struct range *range, struct place place, size_t bytes) {
  return range->symbol == place.symbol && range->offset == place.offset && range->bytes == bytes;
}

bool note_upload(struct place place, size_t bytes, uint64_t hash) {
  pthread_mutex_lock(&lock);
  struct range *range = range_of(place);
  bool known = is_range(range, place, bytes);
  if (known) {
    range->repeated |= range->hash == hash;
    range->hash = hash;
    range->rewrites++;
  } else {
    *range = (struct range){place.symbol, place.offset, bytes, hash};
  }
  pthread_mutex_unlock(&lock);
  return known;
}

// A source may be read only once the call has succeeded, so the choice goes by the
// uploads before. A program whose values always change pays for one comparison.
static bool is_due(struct place place, size_t bytes) {
  const struct range *range = range_of(place);
  if (!is_range(range, place, bytes)) return false;
  return !range->rewrites || (range->repeated && (range->rewrites < FIRST_COMPARISONS || range->rewrites % THEN_ONE_IN == 0));
}

static size_t footprint(size_t bytes) { return (sizeof(struct comparison) + 2 * bytes + 63) / 64 * 64; }

static void collect(struct pool *pool) {
  while (pool->read < pool->written) {
    struct comparison *c = (void *)(pool->memory + pool->read);
    uint32_t state = __atomic_load_n(&c->state, __ATOMIC_ACQUIRE);
    if (state == QUEUED) return;
    if (state == ARRIVED) emit((struct event){COMPARED, .status = c->number, .object = memcmp(c->data, c->data + c->bytes, c->bytes) != 0});
    pool->read += footprint(c->bytes);
  }
  pool->read = pool->written = 0;
}

void compare_collect(const void *ending) {
  pthread_mutex_lock(&lock);
  for (struct pool *pool = pools; pool < pools + POOLS; pool++) {
    collect(pool);
    if (pool->context == ending) *pool = (struct pool){0};  // its memory ends with the context
  }
  pthread_mutex_unlock(&lock);
}

static struct pool *pool_of(const void *context) {
  for (struct pool *pool = pools; pool < pools + POOLS; pool++)
    if (pool->context == context) return pool;
  return NULL;
}

// reserve returns NULL if there is no room. It never waits for the device.
static struct comparison *reserve(const void *context, size_t bytes) {
  static uint32_t count;
  pthread_mutex_lock(&lock);
  struct pool *pool = pool_of(context);
  if (!pool && (pool = pool_of(NULL))) {
    pool->context = context;
    pthread_mutex_unlock(&lock);
    void *memory = NULL;
    nv.cuMemHostAlloc(&memory, POOL_BYTES, CU_MEMHOSTALLOC_DEVICEMAP);
    pthread_mutex_lock(&lock);
    pool->memory = memory;
  }
  struct comparison *c = NULL;
  if (pool) collect(pool);
  if (pool && pool->memory && pool->written + footprint(bytes) <= POOL_BYTES) {
    c = (void *)(pool->memory + pool->written);
    *c = (struct comparison){QUEUED, ++count, bytes};
    pool->written += footprint(bytes);
  }
  pthread_mutex_unlock(&lock);
  return c;
}

// Another thread's capture forbids these calls to a thread that is not relaxed.
static CUstreamCaptureMode swap_mode(CUstreamCaptureMode mode) {
  nv.cuThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

// An upload that waits for its stream would wait for the downloads too. They are
// waited for here instead, so that their time can be left out of the upload's.
void compare_begin(CUstream stream, struct place place, uint64_t address, size_t bytes, bool waits) {
  pthread_mutex_lock(&lock);
  bool due = is_due(place, bytes);
  pthread_mutex_unlock(&lock);
  if (!due) return;
  CUstreamCaptureMode mode = swap_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  if (waits) nv.cuStreamSynchronize(stream);
  uint64_t start = now();
  begun.comparison = reserve(place.context, bytes);
  if (begun.comparison) {
    begun.stream = stream, begun.address = address, begun.waits = waits;
    begun.failed = nv.cuMemcpyDtoHAsync_v2(begun.comparison->data, address, bytes, stream);
    if (waits) nv.cuStreamSynchronize(stream);
  }
  swap_mode(mode);
  leave_out(now() - start);
}

uint32_t compare_end(void) {
  struct comparison *c = begun.comparison;
  if (!c) return 0;
  begun.comparison = NULL;
  uint32_t number = c->number;
  CUstreamCaptureMode mode = swap_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  if (begun.failed || nv.cuMemcpyDtoHAsync_v2(c->data + c->bytes, begun.address, c->bytes, begun.stream) ||
      nv.cuStreamWriteValue32_v2(begun.stream, (CUdeviceptr)&c->state, ARRIVED, 0)) {
    c->state = ABANDONED;
    number = 0;
  }
  if (begun.waits) nv.cuStreamSynchronize(begun.stream);
  swap_mode(mode);
  return number;
}
