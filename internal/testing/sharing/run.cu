// The part of a generated program that is the same for every seed. main.cu includes it.
#include <pthread.h>
#include <unistd.h>

#include <cstring>

#define ON(worker, ...) r.on(worker, [](Run& r) { __VA_ARGS__; })

#define POLL(query)                                   \
  do {                                                \
    cudaError_t status;                               \
    while ((status = (query)) == cudaErrorNotReady) { \
      cudaGetLastError();                             \
      usleep(200);                                    \
    }                                                 \
    CHECK(status);                                    \
  } while (0)

Task find_program(unsigned long long seed);
void start_file2();
void start_file3();

static Run the_run;

int main(int argc, char** argv) {
  Task program = argc > 1 ? find_program(strtoull(argv[1], nullptr, 10)) : nullptr;
  the_run.broken = argc == 3 && strcmp(argv[2], "broken") == 0;
  if (!program || argc != 2 + the_run.broken) {
    fprintf(stderr, "usage: %s SEED [broken], with a seed of this batch\n", argv[0]);
    return 2;
  }
  the_run.open();
  program(the_run);
}

// Everything is allocated here and never freed, so that no allocation orders a program's work.
void Run::open() {
  static unsigned values[words], results[words];
  for (int i = 0; i < words; i++) values[i] = i;
  pageable = values;
  pageable_results = results;
  CHECK(cudaMallocHost(&pinned, 3 * sizeof values));
  memset(pinned, 0, 3 * sizeof values);
  memcpy(pinned, values, sizeof values);
  staged = pinned + words;
  pinned_results = staged + words;
  CHECK(cudaMalloc(&device, sizeof values));
  CHECK(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
  CHECK(cudaMalloc(&device_results, sizeof results));
  CHECK(cudaMemset(device_results, 0, sizeof results));
  for (auto& stream : blocking) CHECK(cudaStreamCreate(&stream));
  for (auto& stream : non_blocking) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  memset(events, 0, sizeof events);
  // The libraries' runtimes start now, and not in the middle of a capture.
  start_file2();
  start_file3();
  CHECK(cudaDeviceSynchronize());
}

void Run::reset() {
  CHECK(cudaDeviceReset());
  open();
}

void Run::verify(int first, std::initializer_list<unsigned> expected) {
  static unsigned from_kernels[words];
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(from_kernels, device_results, sizeof from_kernels, cudaMemcpyDeviceToHost));
  if (broken) return;
  int i = first;
  for (unsigned want : expected) {
    unsigned got = from_kernels[i] + pinned_results[i] + pageable_results[i];
    if (got != want) {
      fprintf(stderr, "result %d is %u, and the model expects %u\n", i, got, want);
      exit(1);
    }
    i++;
  }
}

// Threads take turns under a mutex, so a program's calls always come in one order. A worker ends on a null task.
static pthread_mutex_t turn_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static long turn;
static Task next_task;
static pthread_t workers[Run::max_handles];
static bool started[Run::max_handles];

static void give_turn(long thread) {
  pthread_mutex_lock(&turn_mutex);
  turn = thread;
  pthread_cond_broadcast(&turn_changed);
  pthread_mutex_unlock(&turn_mutex);
}

static void await_turn(long thread) {
  pthread_mutex_lock(&turn_mutex);
  while (turn != thread) pthread_cond_wait(&turn_changed, &turn_mutex);
  pthread_mutex_unlock(&turn_mutex);
}

static void* work(void* worker) {
  CHECK(cudaSetDevice(0));
  while (true) {
    await_turn(reinterpret_cast<long>(worker));
    if (!next_task) return nullptr;
    next_task(the_run);
    give_turn(0);
  }
}

void Run::on(int worker, Task task) {
  if (!started[worker] && pthread_create(&workers[worker], nullptr, work, reinterpret_cast<void*>(long{worker}))) exit(3);
  started[worker] = true;
  next_task = task;
  give_turn(worker);
  await_turn(0);
}

void Run::join(int worker) {
  if (!started[worker]) return;
  next_task = nullptr;
  give_turn(worker);
  pthread_join(workers[worker], nullptr);
}

static pthread_mutex_t symbol_mutex = PTHREAD_MUTEX_INITIALIZER;

void Run::lock() { pthread_mutex_lock(&symbol_mutex); }

void Run::unlock() { pthread_mutex_unlock(&symbol_mutex); }

// This spins for about a quarter of a millisecond, which lets the host run ahead.
__global__ void fill_late(unsigned* words, unsigned first_value, int count) {
  const long long start = clock64();
  while (clock64() - start < 400000) {
  }
  for (int i = 0; i < count; i++) words[i] = first_value + i;
}

void Run::stage(cudaStream_t stream, int where, unsigned first_value, int count) {
  fill_late<<<1, 1, 0, stream>>>(staged + where, first_value, count);
  CHECK(cudaGetLastError());
}

void Run::linger(cudaStream_t stream) { stage(stream, 0, 0, 0); }

void Run::download_a_word() {
  unsigned word;
  CHECK(cudaMemcpy(&word, device, sizeof word, cudaMemcpyDeviceToHost));
}

cudaEvent_t Run::event(int id) {
  const unsigned flags = id == 0 ? cudaEventDefault : id == 1 ? cudaEventBlockingSync : cudaEventDisableTiming;
  if (!events[id]) CHECK(cudaEventCreateWithFlags(&events[id], flags));
  return events[id];
}

void Run::follow(cudaStream_t stream, cudaStream_t other, int id) {
  CHECK(cudaEventRecord(event(id), other));
  CHECK(cudaStreamWaitEvent(stream, event(id)));
}

// No program's own graph has the number 0.
void Run::record_by_node(cudaStream_t stream, int id) {
  begin_graph();
  CHECK(cudaGraphAddEventRecordNode(nodes, graph, nullptr, 0, event(id)));
  instantiate(0);
  CHECK(cudaGraphLaunch(graphs[0], stream));
}

void Run::wait_by_node(cudaStream_t stream, int id) {
  begin_graph();
  CHECK(cudaGraphAddEventWaitNode(nodes, graph, nullptr, 0, event(id)));
  instantiate(0);
  CHECK(cudaGraphLaunch(graphs[0], stream));
}

// The driver's functions are looked up, so that linking needs no driver.
template <class... Arguments>
static void call_driver(const char* name, Arguments... arguments) {
  void* function = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault, nullptr));
  if (function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0) return;
  fprintf(stderr, "%s failed\n", name);
  exit(3);
}

void Run::record_context(int id) {
  void* context;
  call_driver("cuCtxGetCurrent", &context);
  call_driver("cuCtxRecordEvent", context, event(id));
}

void Run::begin_graph() {
  CHECK(cudaGraphCreate(&graph, 0));
  node_count = 0;
}

void Run::add_edge(int from, int to) {
#if CUDART_VERSION >= 13000
  CHECK(cudaGraphAddDependencies(graph, &nodes[from], &nodes[to], nullptr, 1));
#else
  CHECK(cudaGraphAddDependencies(graph, &nodes[from], &nodes[to], 1));
#endif
}

void Run::instantiate(int id) { CHECK(cudaGraphInstantiateWithFlags(&graphs[id], graph, 0)); }

void Run::end_capture(cudaStream_t stream, int id) {
  CHECK(cudaStreamEndCapture(stream, &graph));
  instantiate(id);
}
