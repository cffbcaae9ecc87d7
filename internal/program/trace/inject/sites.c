// Unwinding the stack takes several times as long as a launch. So a thread keeps
// where it found each return address, and knows a site again if all are still there.
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "inject.h"

enum { FRAMES = 12, SETS = 16, WAYS = 32, MAX_SEARCH_WORDS = 1 << 13 };

struct site {
  const char *call;
  const void *frame;
  uint64_t name;
  int depth;
  struct {
    const uint64_t *slot;
    uint64_t address;
  } returns[FRAMES];
};

struct known_sites {
  struct site ways[SETS][WAYS];
  unsigned added[SETS];
};

struct search {
  uint64_t address;
  char *text;
};

static int find_file(struct dl_phdr_info *file, size_t size, void *data) {
  struct search *search = data;
  uint64_t offset = search->address - file->dlpi_addr;
  for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
    if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
    char *path = realpath(*file->dlpi_name ? file->dlpi_name : "/proc/self/exe", NULL);
    if (path && asprintf(&search->text, "%lx %s", offset, path) < 0) search->text = NULL;
    free(path);
    return 1;
  }
  return 0;
}

// address_text returns memory that the caller frees, or NULL.
static char *address_text(uint64_t address) {
  struct search search = {address};
  dl_iterate_phdr(find_file, &search);
  return search.text;
}

uint64_t address_name(uint64_t address) {
  char *text = address_text(address);
  uint64_t name = name_of(text);
  free(text);
  return name;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *unwinder, void *data) {
  struct site *site = data;
  const uint64_t *top = (const uint64_t *)_Unwind_GetCFA(unwinder), *slot = top - 1;
  uint64_t address = _Unwind_GetIP(unwinder);
  if ((const void *)top <= site->frame) return _URC_NO_REASON;
  // On x86-64 the address is at the top of the callee's frame, and on Arm somewhere within it.
  while (*slot != address && top - slot < MAX_SEARCH_WORDS && (void *)slot > __builtin_frame_address(0)) slot--;
  if (!address || *slot != address) return _URC_END_OF_STACK;
  site->returns[site->depth].slot = slot;
  site->returns[site->depth].address = address;
  return ++site->depth < FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A site's text is the call, and then a line for each caller.
static uint64_t site_name(const struct site *site) {
  char *text = NULL;
  size_t length;
  FILE *lines = open_memstream(&text, &length);
  if (!lines) return 0;
  fputs(site->call, lines);
  for (int i = 0; i < site->depth; i++) {
    char *caller = address_text(site->returns[i].address - 1);  // within the call instruction
    if (caller) fprintf(lines, "\n%s", caller);
    free(caller);
  }
  fclose(lines);
  uint64_t name = name_of(text);
  free(text);
  return name;
}

static bool is_current(const struct site *site, const char *call, const void *frame) {
  if (site->frame != frame || site->call != call) return false;
  for (int i = 0; i < site->depth; i++)
    if (*site->returns[i].slot != site->returns[i].address) return false;
  return true;
}

uint64_t site_of(const char *call, const void *frame) {
  static __thread void *memory;
  struct known_sites *known = thread_memory(&memory, sizeof *known);
  if (!known) return 0;
  unsigned set = (uintptr_t)frame / 16 % SETS;
  for (unsigned way = 0; way < WAYS && way < known->added[set]; way++)
    if (is_current(&known->ways[set][way], call, frame)) return known->ways[set][way].name;
  struct site *site = &known->ways[set][known->added[set]++ % WAYS];
  *site = (struct site){call, frame};
  _Unwind_Backtrace(add_frame, site);
  site->name = site_name(site);
  return site->name;
}
