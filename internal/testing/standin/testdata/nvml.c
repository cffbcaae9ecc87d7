// A stand-in for libnvidia-ml, compiled against NVIDIA's header, with two GPUs.
// The one at 0000:01:00.0 has everything wrong with it that can disturb a
// measurement. The other is quiet, and answers only what a consumer card under
// WSL would.
//
// The first is in MIG mode. Its processes run on one instance, whose UUID is that
// of the CUDA stand-in's first device. The instance of STANDIN_MIG is idle.
//
// NVML_STANDIN_NEAR=A,B makes the two quiet and whole, the first on NUMA node 0
// with CPU A, and the second on node 1 with CPU B.
//
// NVML_STANDIN_VISIT=N puts another program on those two for the Nth session of
// the log alone. NVML_STANDIN_HIDE=refuse or empty keeps it off their lists.
//
// NVML_STANDIN_FAIL makes initialisation fail. Each initialisation and shutdown
// is appended to the file that NVML_STANDIN_LOG names.
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct nvmlDevice_st {
    const char *uuid, *pci;
};
static struct nvmlDevice_st quiet = {"GPU-quiet", "0000:02:00.0"}, noisy = {"GPU-noisy", "0000:01:00.0"};
static struct nvmlDevice_st busy_instance = {"MIG-00a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", NULL};
static struct nvmlDevice_st idle_instance = {"MIG-0011a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", NULL};
static struct nvmlDevice_st on_node[2];
static int sessions;

// node returns the NUMA node of a GPU of NVML_STANDIN_NEAR, and -1 for any other.
static int node(nvmlDevice_t device) { return device == &on_node[0] ? 0 : device == &on_node[1] ? 1 : -1; }

static void record(const char *event) {
    const char *path = getenv("NVML_STANDIN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %d\n", event, (int)getpid());
        fclose(log);
    }
}

// visited reports whether the program of NVML_STANDIN_VISIT is on the device now.
static int visited(nvmlDevice_t device) {
    const char *visit = getenv("NVML_STANDIN_VISIT");
    FILE *log = visit && node(device) >= 0 ? fopen(getenv("NVML_STANDIN_LOG"), "r") : NULL;
    if (!log) return 0;
    int session = 0;
    for (char line[256]; fgets(line, sizeof line, log);) session += !strncmp(line, "init ", 5);
    fclose(log);
    return session == atoi(visit);
}

nvmlReturn_t nvmlInit_v2(void) {
    if (getenv("NVML_STANDIN_FAIL")) return NVML_ERROR_LIB_RM_VERSION_MISMATCH;
    sessions++;
    record("init");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void) {
    sessions--;
    record("shutdown");
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result) {
    return result == NVML_ERROR_LIB_RM_VERSION_MISMATCH ? "Driver/library version mismatch" : "Unknown Error";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned int length) {
    if (length < NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE) return NVML_ERROR_INSUFFICIENT_SIZE;
    strcpy(version, "575.00 (stand-in)");
    return NVML_SUCCESS;
}

static nvmlReturn_t pick(int isQuiet, int isNoisy, nvmlDevice_t *device) {
    if (!sessions) return NVML_ERROR_UNINITIALIZED;
    if (!isQuiet && !isNoisy) return NVML_ERROR_NOT_FOUND;
    *device = getenv("NVML_STANDIN_NEAR") ? &on_node[isQuiet] : isQuiet ? &quiet : &noisy;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    const int isBusy = !strcmp(uuid, busy_instance.uuid);
    if (sessions && !getenv("NVML_STANDIN_NEAR") && (isBusy || !strcmp(uuid, idle_instance.uuid))) {
        *device = isBusy ? &busy_instance : &idle_instance;
        return NVML_SUCCESS;
    }
    return pick(!strcmp(uuid, quiet.uuid), !strcmp(uuid, noisy.uuid), device);
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pci, nvmlDevice_t *device) {
    return pick(!strcasecmp(pci, quiet.pci), !strcasecmp(pci, noisy.pci), device);
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t instance, nvmlDevice_t *device) {
    if (instance != &busy_instance && instance != &idle_instance) return NVML_ERROR_INVALID_ARGUMENT;
    *device = &noisy;
    return NVML_SUCCESS;
}

// ANSWER gives the noisy GPU's value. The quiet one does not support the call.
#define ANSWER(out, value) (device == &noisy ? (*(out) = (value), NVML_SUCCESS) : NVML_ERROR_NOT_SUPPORTED)

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned int *clock) {
    *clock = type == NVML_CLOCK_MEM ? 5001 : type != NVML_CLOCK_SM ? 1 : device == &noisy ? 210 : 1410;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned int *clock) {
    *clock = type != NVML_CLOCK_SM ? 1 : device == &noisy ? 2100 : 1410;
    return NVML_SUCCESS;
}

// Only the name from before driver 535 is exported, so that the fallback is used.
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long *reasons) {
    *reasons = device == &noisy ? nvmlClocksEventReasonAll
                                : nvmlClocksEventReasonGpuIdle | nvmlClocksEventReasonApplicationsClocksSetting;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned int *n) { return ANSWER(n, 3); }
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned int *n) { return ANSWER(n, 4); }
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned int *n) { return ANSWER(n, 16); }
nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t *on) { return ANSWER(on, NVML_FEATURE_DISABLED); }
nvmlReturn_t nvmlDeviceGetDisplayActive(nvmlDevice_t device, nvmlEnableState_t *on) { return ANSWER(on, NVML_FEATURE_ENABLED); }

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned int *current, unsigned int *pending) {
    *pending = device == &noisy ? NVML_DEVICE_MIG_DISABLE : NVML_DEVICE_MIG_ENABLE;
    *current = device == &noisy ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}

// list reports n processes on the noisy GPU, with pids from first.
static nvmlReturn_t list(nvmlDevice_t device, unsigned first, unsigned n, unsigned *count, nvmlProcessInfo_t *infos) {
    unsigned room = *count;
    const char *hide = getenv("NVML_STANDIN_HIDE");
    if (hide && !strcmp(hide, "refuse")) return NVML_ERROR_NO_PERMISSION;
    *count = device == &noisy || device == &busy_instance ? n : first == 100 && !hide && visited(device);
    if (room < *count) return NVML_ERROR_INSUFFICIENT_SIZE;
    memset(infos, 0, room * sizeof *infos);
    for (unsigned i = 0; i < *count; i++) infos[i].pid = first + i;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned int *count, nvmlProcessInfo_t *infos) {
    return list(device, 100, 3, count, infos);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned int *count, nvmlProcessInfo_t *infos) {
    return list(device, 102, 2, count, infos);
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses_v3(nvmlDevice_t device, unsigned int *count, nvmlProcessInfo_t *infos) {
    return list(device, 200, 300, count, infos);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (node(device) < 0) return NVML_ERROR_NOT_SUPPORTED;
    memory->total = memory->free = memory->reserved = 1ull << 30;
    memory->used = visited(device) ? 500 << 20 : 1 << 20;
    return NVML_SUCCESS;
}

// The first reading of a process holds the work of the one before, as NVML's does.
nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
    static int readings;
    if (node(device) < 0) return NVML_ERROR_NOT_SUPPORTED;
    rates->gpu = visited(device) ? 97 : readings++ ? 0 : 60;
    rates->memory = 1;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCpuAffinity(nvmlDevice_t device, unsigned int words, unsigned long *mask) {
    int cpus[2];
    if (node(device) >= 0 && sscanf(getenv("NVML_STANDIN_NEAR"), "%d,%d", &cpus[0], &cpus[1]) == 2) {
        memset(mask, 0, words * sizeof *mask);
        mask[cpus[node(device)] / 64] = 1ul << cpus[node(device)] % 64;
        return NVML_SUCCESS;
    }
    if (device != &noisy) return NVML_ERROR_NOT_SUPPORTED;
    memset(mask, 0, words * sizeof *mask);
    mask[0] = 1;
    mask[15] = 1ul << 63;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryAffinity(nvmlDevice_t device, unsigned int words, unsigned long *mask, nvmlAffinityScope_t scope) {
    if (node(device) < 0 || scope != NVML_AFFINITY_SCOPE_NODE) return NVML_ERROR_NOT_SUPPORTED;
    memset(mask, 0, words * sizeof *mask);
    mask[0] = 1ul << node(device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t a, nvmlDevice_t b, nvmlGpuTopologyLevel_t *level) {
    *level = node(a) == node(b) ? NVML_TOPOLOGY_HOSTBRIDGE : NVML_TOPOLOGY_SYSTEM;
    return NVML_SUCCESS;
}

// An NVLink joins the noisy GPU and the quiet one.
nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t a, nvmlDevice_t b, nvmlGpuP2PCapsIndex_t index, nvmlGpuP2PStatus_t *status) {
    *status = index != NVML_P2P_CAPS_INDEX_NVLINK || node(a) == node(b) ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED;
    return NVML_SUCCESS;
}
