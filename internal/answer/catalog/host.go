package catalog

// ColdStart. None of its series has a sweep.
const (
	// SeriesPhases has one arm for each step of a start, in order. SeriesEager,
	// SeriesJITCold and SeriesJITWarm are the same start with the device code
	// loaded in other ways.
	SeriesPhases  = "phases"
	SeriesEager   = "phases-eager"
	SeriesJITCold = "phases-jit-cold"
	SeriesJITWarm = "phases-jit-warm"

	ArmLibrary      = "library"
	ArmRegister     = "register"
	ArmDriver       = "driver"
	ArmContext      = "context"
	ArmFirstSymbol  = "first-symbol"
	ArmFirstCopy    = "first-copy"
	ArmFirstLaunch  = "first-launch"
	ArmSteadyCopy   = "steady-copy"
	ArmSteadyLaunch = "steady-launch"

	// SeriesContexts has an arm for each device, in order: creating its context.
	SeriesContexts = "contexts"

	// SeriesSymbolFirst and SeriesMemcpyFirst are the naive program both ways
	// round, each with the four arms below.
	SeriesSymbolFirst = "symbol-first"
	SeriesMemcpyFirst = "memcpy-first"
	// SeriesAllVisible is the ArmFirst of SeriesSymbolFirst in a process that sees
	// every device, and exists only where there are several.
	SeriesAllVisible = "all-visible"
	// ArmFirst is the first call of the process.
	ArmFirst = "first"
	// ArmSecond is the other copy call, made next.
	ArmSecond = "second"
	// ArmSettling is the first call, repeated at SettlingBytes. Its samples are the calls in their order.
	ArmSettling = "settling"
	// ArmSteady is the first call, repeated once it has settled.
	ArmSteady = "steady"

	// SettlingBytes is the size of upload that shows best how a stream settles.
	SettlingBytes = 64 << 10
	// SettlingCopies of that size find an edge of up to 16 MiB.
	SettlingCopies = 512
)

// Copy. Its series sweep the size. All but the first two have a panel for each
// style of copy.
const (
	// SeriesUpload is a synchronous copy from pageable memory and the
	// synchronise that follows it. SeriesUploadReturn is the copy call alone.
	SeriesUpload       = "upload"
	SeriesUploadReturn = "upload-return"
	SeriesUploadPinned = "upload-pinned"
	SeriesUploadAsync  = "upload-async"
	// SeriesUploadDevice is an asynchronous copy between two events, in UnitDeviceTime.
	SeriesUploadDevice = "upload-device-time"
	SeriesUploadOffset = "upload-offset"
	// SeriesUploadBusy is the copy call alone, made while a kernel runs, and
	// SeriesUploadQueued is the time until both are complete.
	SeriesUploadBusy   = "upload-busy"
	SeriesUploadQueued = "upload-queued"
	SeriesDownload     = "download"
	SeriesOnDevice     = "on-device"

	ArmToConstant = "to-constant"
	ArmToDevice   = "to-device"
	ArmToAddress  = "to-address"
	ArmToLookup   = "to-lookup"
	ArmToMalloc   = "to-buffer"

	ArmFromConstant = "from-constant"
	ArmFromDevice   = "from-device"
	ArmFromAddress  = "from-address"
	ArmFromLookup   = "from-lookup"
	ArmFromMalloc   = "from-buffer"

	// ArmKernel waits for the running kernel, and copies nothing.
	ArmKernel = "kernel"

	UnitDeviceTime = "device-ns/op"
)

// Broadcast. SeriesBroadcast sweeps the device count, with a panel for each size.
const (
	SeriesBroadcast = "broadcast"
	// SeriesBroadcastContexts has the same arms, and sweeps the contexts on one device.
	SeriesBroadcastContexts = "broadcast-contexts"

	ArmSerial     = "serial"
	ArmDeferred   = "deferred"
	ArmFanOut     = "fan-out"
	ArmThreads    = "threads"
	ArmPeer       = "peer"
	ArmPeerStaged = "peer-staged"

	// SeriesSetDevice is SetDevice alone, and has no sweep.
	SeriesSetDevice = "set-device"

	ArmSameDevice  = "same-device"
	ArmOtherDevice = "other-device"

	// SeriesSetContext is the switch between contexts on one device.
	SeriesSetContext = "set-context"
	ArmOtherContext  = "other-context"
)

// Update. Its series sweep the size.
const (
	// In SeriesUpdate the host waits for each step, and in SeriesUpdatePipelined for many at once.
	SeriesUpdate          = "update"
	SeriesUpdatePipelined = "update-pipelined"
	// Their kernel does no work. These are the same with one that fills the device.
	SeriesUpdateFilling          = "update-filling"
	SeriesUpdateFillingPipelined = "update-filling-pipelined"

	ArmBySymbol      = "by-constant"
	ArmBySymbolAsync = "by-constant-async"
	ArmByBuffer      = "by-buffer"
	ArmByBufferAsync = "by-buffer-async"
	ArmByParams      = "by-params"
	ArmByGraph       = "by-graph"
	ArmByGraphParams = "by-graph-params"
)
