// The plain C loop that the harness is measured against.
#include <stdint.h>
#include <time.h>

typedef int (*call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

// Times f(args...) count times, in ns, with an untimed wait() after each.
// Returns the first error.
int time_calls(call f, const uintptr_t* args, int (*wait)(void), double* ns, int count) {
    for (int i = 0; i < count; i++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        int status = f(args[0], args[1], args[2], args[3], args[4], args[5]);
        clock_gettime(CLOCK_MONOTONIC, &end);
        if (status || (status = wait())) return status;
        ns[i] = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
    }
    return 0;
}
