// For tune, the library also keeps what the program gets back from the device.
#pragma once

#include "calls.h"

// results.c: the file that holds the data. Each piece is first announced, and
// then saved. One that is never saved tells gpubench that something went unseen.
struct rows {
  const char *start;
  size_t width, height, depth, row_pitch, slice_pitch;
};
static inline struct rows one_row(uint64_t address, size_t bytes) { return (struct rows){(const char *)address, bytes, 1, 1}; }

bool results_open(const char *dir);
// result_due returns the number of a piece. what words it, for the case that it is not saved.
uint64_t result_due(const char *what);
void result_save(uint64_t number, struct rows rows, enum flag flags);
// upload_save keeps the bytes that a variable is first given.
void upload_save(uint64_t symbol, const char *data, size_t bytes);

// regions.c: managed and pinned memory, which a kernel can write and the host
// can read with no call between. Each region is saved as it is at its end.
void region_add(const void *context, const void *owner, uint64_t address, size_t bytes);
bool region_holds(uint64_t address);
// region_note_copy marks a region as one that stages copies which are seen.
void region_note_copy(uint64_t address);
// region_free saves and forgets the region at an address, or those of a module or a library.
void region_free(uint64_t address_or_owner);
void context_began(CUcontext context);
void context_ended(CUcontext context);
// settle waits for every context, reports a kernel that failed, and saves all regions.
void settle(void);
void settle_for_good(void);

// result_calls.c
extern const struct rule result_rules[];
// note_status reports a call that returned an error to the program.
void note_status(const CUpti_CallbackData *data, bool of_runtime);
void save_at_exit(void);
