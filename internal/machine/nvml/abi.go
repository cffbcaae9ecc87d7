package nvml

// function is an NVML function's name, and then any name that older drivers use,
// with a space between them.
type function string

const (
	fnInit              function = "nvmlInit_v2"
	fnShutdown          function = "nvmlShutdown"
	fnErrorString       function = "nvmlErrorString"
	fnDriverVersion     function = "nvmlSystemGetDriverVersion"
	fnByUUID            function = "nvmlDeviceGetHandleByUUID"
	fnByPCI             function = "nvmlDeviceGetHandleByPciBusId_v2"
	fnClock             function = "nvmlDeviceGetClockInfo"
	fnMaxClock          function = "nvmlDeviceGetMaxClockInfo"
	fnClockReasons      function = "nvmlDeviceGetCurrentClocksEventReasons nvmlDeviceGetCurrentClocksThrottleReasons"
	fnLinkGeneration    function = "nvmlDeviceGetCurrPcieLinkGeneration"
	fnLinkWidth         function = "nvmlDeviceGetCurrPcieLinkWidth"
	fnMaxLinkWidth      function = "nvmlDeviceGetMaxPcieLinkWidth"
	fnPersistence       function = "nvmlDeviceGetPersistenceMode"
	fnDisplay           function = "nvmlDeviceGetDisplayActive"
	fnMIGMode           function = "nvmlDeviceGetMigMode"
	fnComputeProcesses  function = "nvmlDeviceGetComputeRunningProcesses_v3"
	fnGraphicsProcesses function = "nvmlDeviceGetGraphicsRunningProcesses_v3"
	fnMPSProcesses      function = "nvmlDeviceGetMPSComputeRunningProcesses_v3"
	fnMemory            function = "nvmlDeviceGetMemoryInfo_v2"
	fnUtilisation       function = "nvmlDeviceGetUtilizationRates"
	fnAffinity          function = "nvmlDeviceGetCpuAffinity"
	fnMemoryAffinity    function = "nvmlDeviceGetMemoryAffinity"
	fnCommonAncestor    function = "nvmlDeviceGetTopologyCommonAncestor"
	fnPeerStatus        function = "nvmlDeviceGetP2PStatus"
	fnCardOfInstance    function = "nvmlDeviceGetDeviceHandleFromMigDeviceHandle"
)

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
