// A program learns a variable's address by asking the driver for it by name,
// and so does the runtime. A copy to such an address is a copy to the variable.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "inject.h"

static struct symbol {
  const void *context, *owner;
  uint64_t address, bytes, id, name;
} *symbols;  // by address
static size_t count, capacity;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// first_past returns the index of the first variable that ends past an address.
static size_t first_past(uint64_t address) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (symbols[middle].address + symbols[middle].bytes <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

static void drop(size_t i) {
  emit((struct event){SYMBOL_ENDED, .object = symbols[i].id});
  memmove(symbols + i, symbols + i + 1, (--count - i) * sizeof *symbols);
}

static bool make_room(void) {
  if (count < capacity) return true;
  struct symbol *more = realloc(symbols, (2 * capacity + 64) * sizeof *symbols);
  if (!more) return false;
  symbols = more;
  capacity = 2 * capacity + 64;
  return true;
}

void symbol_add(const void *context, const void *owner, const void *module, uint64_t address, uint64_t bytes, uint64_t name) {
  static uint64_t last_id;
  pthread_mutex_lock(&lock);
  size_t i = first_past(address);
  bool known = i < count && symbols[i].address == address && symbols[i].name == name;
  if (!known && bytes && make_room()) {
    while (i < count && symbols[i].address < address + bytes) drop(i);  // its memory has been used again
    memmove(symbols + i + 1, symbols + i, (count++ - i) * sizeof *symbols);
    symbols[i] = (struct symbol){context, owner, address, bytes, ++last_id, name};
    emit((struct event){SYMBOL, .context = (uintptr_t)context, .module = (uintptr_t)module, .object = last_id, .bytes = bytes, .hash = name});
  }
  pthread_mutex_unlock(&lock);
}

struct place symbol_at(uint64_t address) {
  struct place place = {0};
  pthread_mutex_lock(&lock);
  size_t i = first_past(address);
  if (i < count && symbols[i].address <= address) {
    struct symbol *s = &symbols[i];
    place = (struct place){s->id, s->name, address - s->address, s->address + s->bytes - address, s->context};
  }
  pthread_mutex_unlock(&lock);
  return place;
}

void symbols_drop(const void *owner) {
  pthread_mutex_lock(&lock);
  for (size_t i = count; i-- > 0;)
    if (symbols[i].context == owner || symbols[i].owner == owner) drop(i);
  pthread_mutex_unlock(&lock);
}
