// Subscribes to the calls that have a rule, and to contexts and modules.
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "calls.h"

static const char *cubin_dir;
static _Atomic uint64_t unnamed_devices;

enum { MOST_CALLS = 2048 };
static struct handling {
  const struct rule *rule;
  bool per_thread;
} handlings[2][MOST_CALLS];  // of the driver's calls, and of the runtime's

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

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
  uint32_t device;
  switch (id) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      note_setup(MADE_CONTEXT);
      if (nv.cuptiGetDeviceId(resource->context, &device) == CUPTI_SUCCESS && device < 64) unnamed_devices |= 1ull << device;
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      symbols_drop(resource->context);
      emit((struct event){CONTEXT_ENDED, is_resetting() ? RESET : 0, .context = (uintptr_t)resource->context});
      break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      note_setup(LOADED_MODULE);
      save_cubin(resource->resourceDescriptor);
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

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *info) {
  if (!ring_is_open()) return;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) return on_resource(id, info);
  struct handling handling = handlings[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id];
  struct call call = {info, handling.rule, handling.per_thread};
  void (*handle)(const struct call *) = call.rule->entered;
  if (call.data->callbackSite == CUPTI_API_EXIT) {
    handle = *(const int *)call.data->functionReturnValue ? call.rule->failed : call.rule->succeeded;
    if (unnamed_devices) name_devices();
  }
  if (handle) handle(&call);
}

// rule_for finds the rule with the longest name that a call's name has before
// its suffixes, as in cuMemcpyHtoD_v2_ptds. Going by name covers the versions
// of a call that are newer than the headers.
static const struct rule *rule_for(const char *name) {
  const struct rule *found = NULL;
  for (const struct rule *rule = rules; rule->name; rule++) {
    size_t length = strlen(rule->name);
    if (!strncmp(name, rule->name, length) && (!name[length] || name[length] == '_') && (!found || length > strlen(found->name)))
      found = rule;
  }
  return found;
}

CUptiResult watch_calls(const char *dir) {
  cubin_dir = dir;
  CUpti_SubscriberHandle subscriber;
  CUptiResult result = nv.cuptiSubscribe(&subscriber, on_callback, NULL);
  if (result != CUPTI_SUCCESS) return result;
  for (int runtime = 0; runtime < 2; runtime++) {
    CUpti_CallbackDomain domain = runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    const char *name;
    for (int id = 1; id < MOST_CALLS; id++) {
      if (nv.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name) continue;
      handlings[runtime][id] = (struct handling){rule_for(name), strstr(name, "_ptds") || strstr(name, "_ptsz")};
      if (handlings[runtime][id].rule) nv.cuptiEnableCallback(1, subscriber, domain, id);
    }
  }
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  return nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
}
