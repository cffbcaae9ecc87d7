#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "results.h"

struct nvidia nv;
bool with_results;

// The reasons in a REFUSED event.
enum { NO_CUPTI = 1, PROFILED, CUPTI_FAILED };

#define LOOK_UP(call) &&(nv.call = dlsym(library, #call))

static bool load_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  nv.reads_graphs = library GRAPH_CALLS(LOOK_UP);
  return library DRIVER_CALLS(LOOK_UP);
}

// load_cupti takes the CUPTI that the program has, since a process can hold only
// one, or else the first that the driver supports among lines of "MAJOR PATH".
// It returns NULL, or why there is none.
static const char *load_cupti(const char *candidates) {
  static char why[512] = "each CUPTI that was found is for a newer CUDA than the driver supports";
  int driver = 0;
  nv.cuDriverGetVersion(&driver);
  void *library = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) library = dlopen("libcupti.so.12", RTLD_LAZY | RTLD_NOLOAD);
  char *lines = strdup(candidates), *rest = lines, *line;
  while (!library && (line = strsep(&rest, "\n")) && *line) {
    char *path;
    if (strtol(line, &path, 10) > driver / 1000) continue;
    if (!(library = dlopen(path + 1, RTLD_LAZY))) snprintf(why, sizeof why, "%s", dlerror());
  }
  free(lines);
  if (!library) return why;
  return true CUPTI_CALLS(LOOK_UP) ? NULL : dlerror();
}

static void refuse(uint32_t reason, const char *why) {
  emit((struct event){REFUSED, .status = reason, .object = name_of(why)});
}

// The driver calls this from cuInit, in the library that CUDA_INJECTION64_PATH
// names. Whatever fails here, the program runs on.
__attribute__((visibility("default"))) int InitializeInjection(void) {
  const char *dir = getenv("GPUBENCH_TRACE_DIR"), *candidates = getenv("GPUBENCH_TRACE_CUPTI");
  if (!dir || !candidates || ring_is_open() || !ring_open(dir)) return 1;
  const char *why = load_driver() ? load_cupti(candidates) : "the driver is older than CUDA 12";
  if (why) {
    refuse(NO_CUPTI, why);
    return 1;
  }
  with_results = getenv("GPUBENCH_TRACE_RESULTS");
  if (with_results && !results_open(dir)) result_due("data for which no file could be made");
  CUptiResult result = watch_calls(strdup(dir));
  if (result == CUPTI_SUCCESS) result = time_kernels();
  // Exit handlers run last first, so the kernels that this one waits for still get their times.
  if (result == CUPTI_SUCCESS) atexit(with_results ? save_at_exit : report_shadows);
  if (result != CUPTI_SUCCESS) {
    nv.cuptiGetResultString(result, &why);
    refuse(result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ? PROFILED : CUPTI_FAILED, why);
  }
  return 1;
}
