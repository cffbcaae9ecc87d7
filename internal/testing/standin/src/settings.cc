#include "settings.h"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>
#endif

namespace standin {
namespace {

using std::string;

void sleep_briefly() {
#ifdef _WIN32
    Sleep(0);
#else
    usleep(20);
#endif
}

[[noreturn]] void reject(const char* variable, const string& value) {
    fprintf(stderr, "stand-in: %s cannot hold '%s'\n", variable, value.c_str());
    _Exit(2);
}

std::vector<string> list(const char* variable) {
    std::vector<string> items;
    const char* text = getenv(variable);
    while (text && *text) {
        const size_t length = strcspn(text, ",");
        items.emplace_back(text, length);
        text += length + (text[length] == ',');
    }
    return items;
}

std::set<string> set_of(const char* variable) {
    const auto items = list(variable);
    return {items.begin(), items.end()};
}

// Reads a number, which may be a time in ns, us, ms or s. Times come out in ns.
int64_t number(const char* variable, const string& text) {
    char* rest;
    const long long value = strtoll(text.c_str(), &rest, 10);
    const string unit = rest;
    if (unit == text || value < 0) reject(variable, text);
    if (unit == "" || unit == "ns") return value;
    if (unit == "us") return value * 1000;
    if (unit == "ms") return value * 1000000;
    if (unit == "s") return value * 1000000000;
    reject(variable, text);
}

int64_t number_or(const char* variable, int64_t fallback) {
    const char* text = getenv(variable);
    return text && *text ? number(variable, text) : fallback;
}

std::vector<int> numbers(const char* variable) {
    std::vector<int> values;
    for (const string& item : list(variable)) values.push_back(number(variable, item));
    return values;
}

std::map<string, int64_t> pairs(const char* variable) {
    std::map<string, int64_t> values;
    for (const string& item : list(variable)) {
        const size_t equals = item.find('=');
        if (equals == string::npos) reject(variable, item);
        values[item.substr(0, equals)] = number(variable, item.substr(equals + 1));
    }
    return values;
}

// As in CUDA, an entry is an index or the start of a UUID, and the list ends at
// the first entry that is neither.
std::vector<int> visible_devices(int count) {
    std::vector<int> visible;
    if (!getenv("CUDA_VISIBLE_DEVICES")) {
        for (int i = 0; i < count; i++) visible.push_back(i);
    }
    for (const string& item : list("CUDA_VISIBLE_DEVICES")) {
        int found = -1, matches = 0;
        for (int i = 0; i < count; i++) {
            if (item == std::to_string(i) || (item.size() > 4 && uuid_text(i).rfind(item, 0) == 0)) found = i, matches++;
        }
        if (matches != 1) break;
        visible.push_back(found);
    }
    return visible;
}

struct Environment : Settings {
    std::map<string, int64_t> fail = pairs("STANDIN_FAIL"), delay = pairs("STANDIN_DELAY");
    std::set<string> corrupt = set_of("STANDIN_CORRUPT"), hang = set_of("STANDIN_HANG"), crash = set_of("STANDIN_CRASH");
    bool noise = number_or("STANDIN_NOISE", 0);
    FILE* log = nullptr;

    Environment() {
        const int count = number_or("STANDIN_DEVICES", 2);
        if (count > 64) reject("STANDIN_DEVICES", std::to_string(count));
        visible = visible_devices(count);
        capabilities = numbers("STANDIN_CAPABILITY");
        capabilities.resize(count, capabilities.empty() ? 86 : capabilities.back());
        busy = numbers("STANDIN_BUSY");
        slow = numbers("STANDIN_SLOW");
        stub = set_of("STANDIN_DRIVER").count("stub");
        driver = stub ? 0 : number_or("STANDIN_DRIVER", 12090);
        runtime = number_or("STANDIN_RUNTIME", 12090);
        peers = number_or("STANDIN_PEERS", 1);
        watchdog = number_or("STANDIN_WATCHDOG", 0);
        exclusive = number_or("STANDIN_EXCLUSIVE", 0);
        mig = number_or("STANDIN_MIG", 0);
        places = number_or("STANDIN_PLACES", 0);
        start_ns = number_or("STANDIN_START", 0);
        context_ns = number_or("STANDIN_CONTEXT", 0);
        force_jit = set_of("CUDA_FORCE_PTX_JIT").count("1");
        eager = set_of("CUDA_MODULE_LOADING").count("EAGER");
        read_misbehaviours();
        if (const char* path = getenv("STANDIN_LOG"); path && *path && !(log = fopen(path, "ab"))) reject("STANDIN_LOG", path);
    }

    void read_misbehaviours() {
        std::set<string> asked = set_of("STANDIN_MISBEHAVE");
        shared_symbols = asked.erase("shared-symbols");
        peer_symbols = asked.erase("peer-symbols");
        wrong_address = asked.erase("wrong-address");
        short_pointers = asked.erase("short-pointers");
        merged_externs = asked.erase("merged-externs");
        split_externs = asked.erase("split-externs");
        no_bounds = asked.erase("no-bounds");
        names_as_symbols = asked.erase("names-as-symbols");
        if (!asked.empty()) reject("STANDIN_MISBEHAVE", *asked.begin());
    }
};

// Never destroyed, like all state here: programs call CUDA while they exit.
Environment& environment = *new Environment;

// Not std::mutex, which MinGW's win32 thread model lacks.
std::atomic_flag locked = ATOMIC_FLAG_INIT;

[[noreturn]] void crash() {
#ifndef _WIN32
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
#endif
    _Exit(139);
}

}  // namespace

const Settings& settings() { return environment; }

int64_t now_ns() {
#ifdef _WIN32
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return static_cast<__int128>(count.QuadPart) * 1000000000 / frequency.QuadPart;
#else
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * int64_t{1000000000} + now.tv_nsec;
#endif
}

void spin_until(int64_t deadline_ns) {
    while (now_ns() < deadline_ns) {
    }
}

void uuid_bytes(int physical, char out[16]) {
    for (int i = 0; i < 16; i++) out[i] = static_cast<char>(i == 0 ? physical : 0xA0 + i);
}

void instance_uuid_bytes(int physical, char out[16]) {
    uuid_bytes(physical, out);
    if (environment.mig) out[1] = 0x11;
}

std::string uuid_text(int physical) {
    char text[48];
    snprintf(text, sizeof text, "GPU-%02xa1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", physical & 0xFF);
    return text;
}

void log_line(const char* format, ...) {
    if (!environment.log) return;
    va_list args;
    va_start(args, format);
    vfprintf(environment.log, format, args);
    va_end(args);
    fputc('\n', environment.log);
    fflush(environment.log);
}

void log_place([[maybe_unused]] int ordinal) {
#ifdef __linux__
    cpu_set_t cpus;
    if (environment.places && !sched_getaffinity(0, sizeof cpus, &cpus) && CPU_COUNT(&cpus) == 1) {
        log_line("# device %d waited for from CPU %d alone", ordinal, sched_getcpu());
    }
#endif
}

Plan::Plan(const char* function) : name(function) {
    if (const size_t suffix = name.rfind("_v2"); suffix != string::npos) name.resize(suffix);
    const auto value = [&](const std::map<string, int64_t>& values) { return values.count(name) ? values.at(name) : 0; };
    fail = static_cast<Status>(value(environment.fail));
    delay_ns = value(environment.delay);
    corrupt = environment.corrupt.count(name);
    hang = environment.hang.count(name);
    crash = environment.crash.count(name);
}

Call::Call(const Plan& plan, std::initializer_list<Word> args)
    : plan(plan), deadline_ns(plan.delay_ns ? now_ns() + plan.delay_ns : 0) {
    if (plan.crash) crash();
    while (plan.hang || locked.test_and_set(std::memory_order_acquire)) sleep_briefly();
    if (environment.log) {
        string line = plan.name;
        for (const Word& arg : args) line += " " + std::to_string(arg.bits);
        log_line("%s", line.c_str());
    }
    // The noise has no line end, and looks like the start of a message.
    static int noises = 0;
    if (environment.noise && noises < 200) {
        noises++;
        for (FILE* stream : {stdout, stderr}) {
            fprintf(stream, "stand-in noise from %s\n{\"\x01\xff", plan.name.c_str());
            fflush(stream);
        }
    }
}

Call::~Call() {
    locked.clear(std::memory_order_release);
    if (deadline_ns) spin_until(deadline_ns);
}

}  // namespace standin
