// Subscribes to the calls that have a rule, and to contexts and modules.
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "results.h"

static const char *cubin_dir;
static bool keeps_results;
static _Atomic uint64_t unnamed_devices;

enum { MAX_CALLS = 2048 };
static struct handling {
  const struct rule *rule, *result_rule;
  bool per_thread;
} handlings[2][MAX_CALLS];  // of the driver's calls, and of the runtime's

// save_cubin keeps a module that has variables, so that gpubench can see which kernels use them.
static void save_cubin(const CUpti_ModuleResourceData *module) {
  if (!memmem(module->pCubin, module->cubinSize, ".nv.constant3", 13) && !memmem(module->pCubin, module->cubinSize, ".nv.global", 10))
    return;
  char path[PATH_MAX], name[32];
  snprintf(name, sizeof name, "%016lx.cubin", digest(module->pCubin, module->cubinSize));
  snprintf(path, sizeof path, "%s/%s", cubin_dir, name);
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0) return;  // another context has loaded it
  if (write(fd, module->pCubin, module->cubinSize) == (ssize_t)module->cubinSize) emit((struct event){MODULE, .object = name_of(name)});
  close(fd);
}

static void note_printing(const CUpti_ModuleResourceData *module) {
  if (memmem(module->pCubin, module->cubinSize, "vprintf", 7)) emit((struct event){DEVICE_PRINTS});
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
  uint32_t device;
  switch (id) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      note_setup(MADE_CONTEXT);
      context_began(resource->context);
      if (nv.cuptiGetDeviceId(resource->context, &device) == CUPTI_SUCCESS && device < 64) unnamed_devices |= 1ull << device;
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      symbols_drop(resource->context);
      context_ended(resource->context);
      emit((struct event){CONTEXT_ENDED, is_resetting() ? RESET : 0, .context = (uintptr_t)resource->context});
      break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      note_setup(LOADED_MODULE);
      if (keeps_results) note_printing(resource->resourceDescriptor);
      else save_cubin(resource->resourceDescriptor);
      break;
  }
}

// The driver holds its locks while it makes a context, so the name is asked for later.
static void name_devices(void) {
  for (uint64_t devices = atomic_exchange(&unnamed_devices, 0); devices; devices &= devices - 1) {
    char name[256];
    if (nv.cuDeviceGetName(name, sizeof name, __builtin_ctzll(devices)) == CUDA_SUCCESS)
      emit((struct event){DEVICE, .object = name_of(name)});
  }
}

static void apply(const struct call *call) {
  if (!call->rule) return;
  void (*handle)(const struct call *) = call->rule->entered;
  if (call->data->callbackSite == CUPTI_API_EXIT)
    handle = *(const int *)call->data->functionReturnValue ? call->rule->failed : call->rule->succeeded;
  if (handle) handle(call);
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *info) {
  // The calls that a handler makes are not the program's.
  static __thread bool handling_call;
  if (!ring_is_open()) return;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) return on_resource(id, info);
  if (handling_call) return;
  handling_call = true;
  const CUpti_CallbackData *data = info;
  bool of_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
  struct handling handling = handlings[of_runtime][id];
  if (handling.rule && data->callbackSite == CUPTI_API_EXIT && unnamed_devices) name_devices();
  if (keeps_results) note_status(data, of_runtime);
  apply(&(struct call){data, handling.result_rule, handling.per_thread});
  apply(&(struct call){data, handling.rule, handling.per_thread});
  handling_call = false;
}

// rule_for finds the first rule with the longest name that a call's name has
// before its suffixes, as in cuMemcpyHtoD_v2_ptds. Going by name covers the
// versions of a call that are newer than the headers.
static const struct rule *rule_for(const struct rule *table, const char *name) {
  const struct rule *found = NULL;
  size_t longest = 0;
  for (const struct rule *rule = table; rule->name; rule++) {
    size_t length = strcspn(rule->name, "*");
    if (length <= longest || strncmp(name, rule->name, length)) continue;
    if (rule->name[length] != '*' && name[length] && name[length] != '_') continue;
    found = rule;
    longest = length;
  }
  return found;
}

CUptiResult watch_calls(const char *dir, bool with_results) {
  cubin_dir = dir;
  keeps_results = with_results;
  CUpti_SubscriberHandle subscriber;
  CUptiResult result = nv.cuptiSubscribe(&subscriber, on_callback, NULL);
  if (result != CUPTI_SUCCESS) return result;
  for (int runtime = 0; runtime < 2; runtime++) {
    CUpti_CallbackDomain domain = runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    const char *name;
    for (int id = 1; id < MAX_CALLS; id++) {
      if (nv.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name) continue;
      struct handling *handling = &handlings[runtime][id];
      handling->rule = rule_for(rules, name);
      handling->result_rule = keeps_results ? rule_for(result_rules, name) : NULL;
      handling->per_thread = strstr(name, "_ptds") || strstr(name, "_ptsz");
      // Any call can return an error.
      if (handling->rule || keeps_results) nv.cuptiEnableCallback(1, subscriber, domain, id);
    }
  }
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  return nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
}
