#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "results.h"

static const uint64_t MAX_BYTES = 4ull << 30;
enum { RECENT = 1 << 12 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file;
static uint64_t file_name, file_bytes;
// A benchmark gets the same data back many times, and it is written once.
static struct saved {
  uint64_t digest, offset;
} recent[RECENT];

bool results_open(const char *dir) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/results-XXXXXX", dir);
  file = mkostemp(path, O_CLOEXEC);
  file_name = name_of(strrchr(path, '/') + 1);
  return file >= 0;
}

uint64_t result_due(const char *what) {
  static _Atomic uint64_t count;
  uint64_t number = count++;
  emit((struct event){RESULT_DUE, .object = number, .hash = name_of(what)});
  return number;
}

static bool append(const char *data, size_t bytes) {
  if (file_bytes + bytes > MAX_BYTES) return false;
  for (size_t done = 0; done < bytes;) {
    ssize_t written = pwrite(file, data + done, bytes - done, file_bytes + done);
    if (written <= 0) return false;
    done += written;
  }
  file_bytes += bytes;
  return true;
}

static void save(uint64_t number, const char *data, size_t bytes, enum flag flags) {
  uint64_t hash = digest(data, bytes);
  pthread_mutex_lock(&lock);
  struct saved *known = &recent[hash % RECENT];
  if (known->digest != hash && append(data, bytes)) *known = (struct saved){hash, file_bytes - bytes};
  if (known->digest == hash)
    emit((struct event){RESULT_SAVED, flags, .object = number, .offset = known->offset, .bytes = bytes, .hash = file_name});
  pthread_mutex_unlock(&lock);
}

void upload_save(uint64_t symbol, const char *data, size_t bytes) {
  pthread_mutex_lock(&lock);
  if (append(data, bytes)) emit((struct event){UPLOAD_SAVED, .object = symbol, .offset = file_bytes - bytes, .bytes = bytes, .hash = file_name});
  pthread_mutex_unlock(&lock);
}

void result_save(uint64_t number, struct rows rows, enum flag flags) {
  size_t count = rows.height * rows.depth, bytes = rows.width * count;
  if (bytes > MAX_BYTES) return;
  if (count <= 1) return save(number, rows.start, bytes, flags);
  // What lies between the rows is not the device's.
  char *packed = malloc(bytes);
  if (!packed) return;
  for (size_t row = 0; row < count; row++)
    memcpy(packed + row * rows.width, rows.start + row / rows.height * rows.slice_pitch + row % rows.height * rows.row_pitch, rows.width);
  save(number, packed, bytes, flags);
  free(packed);
}
