// Subscribes to the calls that have a rule, and to contexts and modules.
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "results.h"

static const char *cubin_dir;
static _Atomic uint64_t unnamed_devices;

enum { MAX_CALLS = 2048 };
static struct handling {
  const struct rule *rule, *result_rule;
  bool per_thread;
} handlings[2][MAX_CALLS];  // of the driver's calls, and of the runtime's

// save_cubin keeps a module that has variables, so that gpubench can see which kernels use them.
static void save_cubin(CUcontext context, const CUpti_ModuleResourceData *module) {
  if (!memmem(module->pCubin, module->cubinSize, ".nv.constant3", 13) && !memmem(module->pCubin, module->cubinSize, ".nv.global", 10))
    return;
  char path[PATH_MAX], draft[PATH_MAX], name[32];
  snprintf(name, sizeof name, "%016lx.cubin", digest(module->pCubin, module->cubinSize));
  snprintf(path, sizeof path, "%s/%s", cubin_dir, name);
  snprintf(draft, sizeof draft, "%s/draft-XXXXXX", cubin_dir);
  // Another context may have loaded it, or be saving it now.
  int fd = access(path, F_OK) ? mkostemp(draft, O_CLOEXEC) : -1;
  if (fd >= 0) {
    if (write(fd, module->pCubin, module->cubinSize) != (ssize_t)module->cubinSize || rename(draft, path)) unlink(draft);
    close(fd);
  }
  emit((struct event){MODULE_LOADED, .status = module->moduleId, .context = (uintptr_t)context, .object = name_of(name)});
}

static void note_printing(const CUpti_ModuleResourceData *module) {
  if (memmem(module->pCubin, module->cubinSize, "vprintf", 7)) emit((struct event){DEVICE_PRINTS});
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
  const CUpti_ModuleResourceData *module = resource->resourceDescriptor;
  uint64_t context = (uintptr_t)resource->context;
  uint32_t device;
  switch (id) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      note_setup(MADE_CONTEXT);
      context_began(resource->context);
      if (nv.cuptiGetDeviceId(resource->context, &device) != CUPTI_SUCCESS) break;
      if (device < 64) unnamed_devices |= 1ull << device;
      emit((struct event){CONTEXT_MADE, .status = device, .context = context, .start = now()});
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      compare_collect(resource->context);
      emit((struct event){CONTEXT_ENDED, is_resetting() ? RESET : 0, .context = context});
      symbols_drop(resource->context);
      context_ended(resource->context);
      forget_kernels();
      break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      note_setup(LOADED_MODULE);
      if (with_results) note_printing(module);
      else save_cubin(resource->context, module);
      break;
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      emit((struct event){MODULE_UNLOADED, .status = module->moduleId, .context = context});
      forget_kernels();
      break;
  }
}

static int attribute(CUdevice_attribute which, CUdevice device) {
  int value = 0;
  nv.cuDeviceGetAttribute(&value, which, device);
  return value;
}

// The driver holds its locks while it makes a context, so the name is asked for later.
static void name_devices(void) {
  for (uint64_t devices = atomic_exchange(&unnamed_devices, 0); devices; devices &= devices - 1) {
    CUdevice device = __builtin_ctzll(devices);
    char name[256];
    if (nv.cuDeviceGetName(name, sizeof name, device) != CUDA_SUCCESS) continue;
    int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    int threads = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device) * attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device);
    emit((struct event){DEVICE, .status = capability, .object = name_of(name), .bytes = threads});
  }
}

static void apply(const struct call *call) {
  if (!call->rule) return;
  void (*handle)(const struct call *) = call->rule->entered;
  if (call->data->callbackSite == CUPTI_API_EXIT) handle = status_of(call) ? call->rule->failed : call->rule->succeeded;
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
  bool of_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API, leaving = data->callbackSite == CUPTI_API_EXIT;
  struct handling handling = handlings[of_runtime][id];
  if (of_runtime && !leaving) enter_runtime(data);
  if (handling.rule && leaving && unnamed_devices) name_devices();
  note_status(data, of_runtime);
  apply(&(struct call){data, handling.result_rule, handling.per_thread});
  apply(&(struct call){data, handling.rule, handling.per_thread});
  if (of_runtime && leaving) leave_runtime();
  handling_call = false;
}

CUptiResult watch_calls(const char *dir) {
  static const struct rule unknown = {"", NULL, unfollowed};
  cubin_dir = dir;
  CUpti_SubscriberHandle subscriber;
  CUptiResult result = nv.cuptiSubscribe(&subscriber, on_callback, NULL);
  if (result != CUPTI_SUCCESS) return result;
  for (int runtime = 0; runtime < 2; runtime++) {
    CUpti_CallbackDomain domain = runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    const char *name;
    for (int id = 1; id < MAX_CALLS; id++) {
      if (nv.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name) continue;
      const struct rule *rule = rule_for(name);
      if (!runtime && !rule) rule = &unknown;
      if (!runtime && !rule->entered && !rule->succeeded) rule = NULL;
      handlings[runtime][id] = (struct handling){rule, with_results ? rule_in(result_rules, name) : NULL, strstr(name, "_ptds") || strstr(name, "_ptsz")};
      // tune wants the error of any call.
      if (rule || with_results) nv.cuptiEnableCallback(1, subscriber, domain, id);
    }
  }
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  return nv.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
}
