// Package emu is a cuda.Runtime that needs no GPU. It runs the kernels' PTX on
// the CPU and refuses what CUDA refuses. Its calls take the host time that they
// really take, plus whatever Settings plants for the suite to find.
//
// No thread stands for a device. A kernel runs inside the first call that waits
// for it, and a copy inside its own call unless it is queued behind a kernel.
//
// It keeps these rules of CUDA:
//
//   - The current device belongs to the OS thread, and CUDA_VISIBLE_DEVICES hides
//     and renumbers. Each device has its own instance of every symbol, and can be
//     any other's peer.
//   - A module is read on first use, and a kernel decoded at its first launch.
//     CUDA_MODULE_LOADING=EAGER does both with the context.
//   - Queued work runs in the order submitted, inside the next call that waits,
//     records an event, frees, or copies synchronously or with pageable memory.
//   - A graph holds one stream's copies and kernels. A copy rereads its source at
//     each launch, and a kernel keeps its arguments.
//   - An overrun, a wrong direction, a bad pointer, symbol, handle or launch shape,
//     and a launch on another device's stream get CUDA's error codes. A copy may
//     use another device's stream. Host pointers must come from MallocHost.
//   - A kernel that goes out of bounds (700), is misaligned (716), traps (719) or
//     runs for over 10 s (702) poisons the process. The error names the PTX line.
package emu
