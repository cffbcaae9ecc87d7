// The timed loop of every pointer chase.
//
// A link holds the whole address of the next one, as an offset or a pointer, so
// that no arithmetic stands between one load and the next.

// The loads between two clock reads. A prime, so that whole rounds do not bring
// a chase back to its start, where a chase that never moved would be too.
constexpr int kLoads = 61;

// What each thread reports.
struct Timing {
    unsigned end;   // the offset of the link that it stopped at
    unsigned cold;  // cycles of all cold rounds
    unsigned warm;  // cycles of all warm rounds
    unsigned unused;
};

// A chase's course. Places are byte offsets into the chain.
struct Course {
    unsigned idle;   // a link that points to itself
    unsigned start;  // where thread 0 starts
    unsigned lanes;  // thread t starts (t & lanes) links further on in memory
    unsigned cold_rounds;
    unsigned warm_rounds;
};

static __device__ __forceinline__ unsigned read_clock() {
    unsigned now;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now) : : "memory");
    return now;
}

// Reads the clock once link has arrived. No link is -1, but the compiler cannot
// know, so it has to wait. A store would do the same, but would need an address
// from the constant cache or some shared memory, which is taken from L1.
static __device__ __forceinline__ unsigned read_clock_after(unsigned link, unsigned now) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, -1; @p mov.u32 %0, %%clock; }" : "+r"(now) : "r"(link) : "memory");
    return now;
}

// Follows a chain from origin + course.start and returns where it ended.
//
// One loop body serves every round. The first round stays on the idle link and
// only fetches the instructions. The loop reads no kernel parameter, since those
// pass through the constant cache too. Each round is timed by itself, so the
// 32-bit clock may wrap.
template <int loads, typename Link, typename Load>
static __device__ __forceinline__ Timing chase(Link origin, unsigned lane, Course course, Load load) {
    Link at = origin + course.idle;
    Link jump = Link(course.start + lane * unsigned(sizeof(Link))) - course.idle;
    unsigned cold = 0, warm = 0;
    int cold_left = course.cold_rounds;
    int left = course.cold_rounds + course.warm_rounds;
#pragma unroll 1
    do {
        const unsigned before = read_clock();
#pragma unroll
        for (int i = 0; i < loads; ++i) {
            at = load(at);
        }
        const unsigned cycles = read_clock_after(unsigned(at), before) - before;
        if (cold_left-- < 0) {
            warm += cycles;
        } else if (jump == 0) {
            cold += cycles;
        }
        at += jump;
        jump = 0;
    } while (left-- > 0);
    return {unsigned(at - origin), cold, warm, 0};
}

// Follows byte offsets through table.
static __device__ __forceinline__ Timing chase_offsets(const void* table, unsigned lane, Course course) {
    return chase<kLoads>(0u, lane, course, [=](unsigned at) {
        return *reinterpret_cast<const unsigned*>(static_cast<const unsigned char*>(table) + at);
    });
}

// The plain load from global memory. In C++ it would be the generic one.
struct GlobalLoad {
    __device__ __forceinline__ unsigned long long operator()(unsigned long long at) const {
        asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
        return at;
    }
};
