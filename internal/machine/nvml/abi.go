package nvml

// function is one of the NVML functions in use.
type function int

const (
	fnInit function = iota
	fnShutdown
	fnErrorString
	fnDriverVersion
	fnByUUID
	fnByPCI
	fnClock
	fnMaxClock
	fnClockReasons
	fnLinkGeneration
	fnLinkWidth
	fnMaxLinkWidth
	fnPersistence
	fnDisplay
	fnMIGMode
	fnComputeProcesses
	fnGraphicsProcesses
	fnMPSProcesses
	fnMemory
	fnUtilisation
	fnAffinity
	fnMemoryAffinity
	fnCommonAncestor
	fnPeerStatus
	fnCardOfInstance
)

// exports holds each function's name, and then any name that older drivers use.
var exports = [...][]string{
	fnInit:              {"nvmlInit_v2"},
	fnShutdown:          {"nvmlShutdown"},
	fnErrorString:       {"nvmlErrorString"},
	fnDriverVersion:     {"nvmlSystemGetDriverVersion"},
	fnByUUID:            {"nvmlDeviceGetHandleByUUID"},
	fnByPCI:             {"nvmlDeviceGetHandleByPciBusId_v2"},
	fnClock:             {"nvmlDeviceGetClockInfo"},
	fnMaxClock:          {"nvmlDeviceGetMaxClockInfo"},
	fnClockReasons:      {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"},
	fnLinkGeneration:    {"nvmlDeviceGetCurrPcieLinkGeneration"},
	fnLinkWidth:         {"nvmlDeviceGetCurrPcieLinkWidth"},
	fnMaxLinkWidth:      {"nvmlDeviceGetMaxPcieLinkWidth"},
	fnPersistence:       {"nvmlDeviceGetPersistenceMode"},
	fnDisplay:           {"nvmlDeviceGetDisplayActive"},
	fnMIGMode:           {"nvmlDeviceGetMigMode"},
	fnComputeProcesses:  {"nvmlDeviceGetComputeRunningProcesses_v3"},
	fnGraphicsProcesses: {"nvmlDeviceGetGraphicsRunningProcesses_v3"},
	fnMPSProcesses:      {"nvmlDeviceGetMPSComputeRunningProcesses_v3"},
	fnMemory:            {"nvmlDeviceGetMemoryInfo_v2"},
	fnUtilisation:       {"nvmlDeviceGetUtilizationRates"},
	fnAffinity:          {"nvmlDeviceGetCpuAffinity"},
	fnMemoryAffinity:    {"nvmlDeviceGetMemoryAffinity"},
	fnCommonAncestor:    {"nvmlDeviceGetTopologyCommonAncestor"},
	fnPeerStatus:        {"nvmlDeviceGetP2PStatus"},
	fnCardOfInstance:    {"nvmlDeviceGetDeviceHandleFromMigDeviceHandle"},
}

// Values from nvml.h.
const (
	success          = 0
	insufficientSize = 7
	functionNotFound = 13

	enabled      = 1 // NVML_FEATURE_ENABLED and NVML_DEVICE_MIG_ENABLE
	clockSM      = 1
	clockMemory  = 2
	scopeNode    = 0 // NVML_AFFINITY_SCOPE_NODE
	peerByNVLink = 2 // NVML_P2P_CAPS_INDEX_NVLINK
	peerStatusOK = 0
	versionBytes = 80
	processBytes = 24 // nvmlProcessInfo_t, which begins with the pid

	memoryVersion    = 2<<24 | 40 // nvmlMemory_v2: the version and the size of nvmlMemory_v2_t
	memoryUsedOffset = 32
)

const (
	maxProcesses  = 256
	affinityWords = 16 // 1,024 CPUs, as in the C library's cpu_set_t
	scratchBytes  = 8 + maxProcesses*processBytes
)

// reasons names the bits of nvmlClocksEventReasons that hold clocks down
// against the user's wish. Idling and the user's own settings do not.
var reasons = []struct {
	bit  uint64
	name string
}{
	{0x04, "power cap"},
	{0x08, "hardware slowdown"},
	{0x10, "sync boost"},
	{0x20, "thermal slowdown"},
	{0x40, "hardware thermal slowdown"},
	{0x80, "power brake"},
}

func throttles(mask uint64) []string {
	var names []string
	for _, r := range reasons {
		if mask&r.bit != 0 {
			names = append(names, r.name)
		}
	}
	return names
}
