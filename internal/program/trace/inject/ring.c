// Events go through a ring in a shared file, which gpubench empties as the
// program runs. So memory stays the same, and a crash loses none of them.
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inject.h"

enum { SLOTS = 1 << 16, MAX_NAME_BYTES = 1 << 16, NAMES = 1 << 14, PATIENCE_MS = 10000 };

// ring.go has the same layout.
static struct ring {
  _Alignas(64) _Atomic uint64_t written;
  _Alignas(64) _Atomic uint64_t read;
  // Either side sets it: gpubench when it stops reading, or the program when it stops waiting.
  _Alignas(64) _Atomic uint64_t closed;
  _Alignas(64) struct event slots[SLOTS];
} *ring;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t secret[2];

// A forked child cannot use its parent's CUDA, and must not write as its parent.
static void forked(void) {
  if (ring) munmap(ring, sizeof *ring);
  ring = NULL;
}

bool ring_open(const char *dir) {
  int random = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
  if (random < 0) return false;
  bool keyed = read(random, secret, sizeof secret) == sizeof secret;
  close(random);

  char path[PATH_MAX], ready[PATH_MAX + 8];
  snprintf(path, sizeof path, "%s/%d-XXXXXX", dir, getpid());
  int fd = keyed ? mkostemp(path, O_CLOEXEC) : -1;
  if (fd < 0) return false;
  // The lock lasts as long as the mapping, and tells gpubench that the process lives.
  flock(fd, LOCK_SH);
  void *memory = MAP_FAILED;
  if (posix_fallocate(fd, 0, sizeof *ring) == 0)
    memory = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  snprintf(ready, sizeof ready, "%s.ring", path);
  if (memory == MAP_FAILED) return false;
  memset(memory, 0, sizeof *ring);  // the first write to a page of a file is slow, so no call should make it
  if (rename(path, ready) != 0) return false;
  ring = memory;
  pthread_atfork(NULL, NULL, forked);
  return true;
}

bool ring_is_open(void) { return ring && !atomic_load_explicit(&ring->closed, memory_order_relaxed); }

// put writes an event, and text in the slots after it. The caller holds the lock.
static void put(const struct event *event, const char *text, size_t length) {
  static uint64_t read;
  uint64_t at = atomic_load_explicit(&ring->written, memory_order_relaxed);
  uint64_t end = at + 1 + (length + sizeof *event - 1) / sizeof *event;
  for (int waited = 0; end - read > SLOTS; waited++) {
    if (waited == PATIENCE_MS) ring->closed = 1;
    if (ring->closed) return;
    if (waited) usleep(1000);
    read = ring->read;
  }
  ring->slots[at++ % SLOTS] = *event;
  for (size_t done = 0; done < length; done += sizeof *event)
    memcpy(&ring->slots[at++ % SLOTS], text + done, length - done < sizeof *event ? length - done : sizeof *event);
  atomic_store_explicit(&ring->written, end, memory_order_release);
  __builtin_prefetch(&ring->slots[(end + 1) % SLOTS], 1);
}

void emit(struct event event) {
  if (!ring_is_open()) return;
  pthread_mutex_lock(&lock);
  put(&event, NULL, 0);
  pthread_mutex_unlock(&lock);
}

uint64_t name_of(const char *text) {
  static _Atomic uint64_t sent[NAMES];  // a name that loses its place is sent again
  if (!text || !ring_is_open()) return 0;
  size_t length = strnlen(text, MAX_NAME_BYTES);
  uint64_t name = digest(text, length) | 1;
  _Atomic uint64_t *slot = &sent[(name >> 1) % NAMES];
  if (*slot != name) {
    pthread_mutex_lock(&lock);
    put(&(struct event){NAME, .object = name, .bytes = length}, text, length);
    *slot = name;
    pthread_mutex_unlock(&lock);
  }
  return name;
}

static uint64_t fold(uint64_t state, const unsigned char *block) {
  uint64_t words[2];
  memcpy(words, block, sizeof words);
  __uint128_t product = (__uint128_t)(words[0] ^ secret[0]) * (words[1] ^ state);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t digest(const void *data, size_t bytes) {
  const unsigned char *at = data;
  // Four chains keep the multiplier busy.
  uint64_t a = secret[1], b = a + 1, c = a + 2, d = a + 3, left = bytes;
  for (; left >= 64; left -= 64, at += 64)
    a = fold(a, at), b = fold(b, at + 16), c = fold(c, at + 32), d = fold(d, at + 48);
  for (; left >= 16; left -= 16, at += 16) a = fold(a, at);
  unsigned char last[16] = {0};
  memcpy(last, at, left);
  uint64_t rest[4] = {b, c, d, bytes};
  return fold(fold(fold(a, last), (unsigned char *)rest), (unsigned char *)(rest + 2));
}
