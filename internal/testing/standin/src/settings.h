// What the STANDIN_ environment variables ask for, and the frame that applies
// them around each exported call. ../README.md lists the variables.
#pragma once

#include <driver_types.h>
#include <vector_types.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#ifdef _WIN32
#define API extern "C" __declspec(dllexport)
#else
#define API extern "C" __attribute__((visibility("default")))
#endif

namespace standin {

// The driver's CUresult gives each failure the same number.
using Status = cudaError_t;

#define TRY(expression) \
    if (const standin::Status failure = (expression)) return failure

// Read once, when the library is loaded.
struct Settings {
    std::vector<int> visible;       // the physical device behind each ordinal
    std::vector<int> capabilities;  // by physical device
    std::vector<int> busy;          // physical devices that refuse a context
    std::vector<int> slow;          // physical devices on which each copy takes 100 us more
    int driver, runtime;            // versions, as 12090; driver 0 is none
    bool stub, peers, watchdog, exclusive, mig, force_jit, eager;
    bool places;
    int64_t context_ns, start_ns;

    // The ways to misbehave.
    bool shared_symbols, peer_symbols, wrong_address, short_pointers;
    bool merged_externs, split_externs, no_bounds, names_as_symbols;
};
const Settings& settings();

int64_t now_ns();
void spin_until(int64_t deadline_ns);
std::string uuid_text(int physical);
void uuid_bytes(int physical, char out[16]);
// What cuDeviceGetUuid_v2 gives: under MIG, not the card's UUID.
void instance_uuid_bytes(int physical, char out[16]);

// With STANDIN_PLACES, logs a wait for a device by a thread that is kept to one CPU.
void log_place(int ordinal);

// Appends a line to STANDIN_LOG, if that is set.
void log_line(const char* format, ...) __attribute__((format(gnu_printf, 1, 2)));

// What is planted in one exported function.
struct Plan {
    explicit Plan(const char* function);
    std::string name;  // without _v2
    Status fail;
    int64_t delay_ns;
    bool corrupt, hang, crash;
};

// One argument, as the log shows it.
struct Word {
    template <class T> Word(T value) : bits(static_cast<int64_t>(value)) {}
    template <class T> Word(T* pointer) : bits(reinterpret_cast<intptr_t>(pointer)) {}
    long long bits;
};

// The span of one exported call. It holds the library's only lock, and on the
// way out waits, unlocked, until the call has taken its planted time.
class Call {
public:
    Call(const Plan& plan, std::initializer_list<Word> args);
    ~Call();
    const Plan& plan;

private:
    int64_t deadline_ns;
};

#define ENTER(...)                             \
    static const standin::Plan& plan = *new standin::Plan(__func__); \
    const standin::Call call(plan, {__VA_ARGS__})

}  // namespace standin
