// Each way of copying or setting memory becomes a transfer, and a transfer becomes
// reads and writes of variables.
#include "results.h"

// A synchronous upload from pageable memory may return before its data have landed.
// Up to this size the driver sends them with the command, and a late landing was never seen.
enum { INLINE_BYTES = 64 << 10 };

// tune tries no larger table than constant memory holds.
enum { CONSTANT_BYTES = 64 << 10 };

// A value's identity is a digest of its bytes if the host may read them, and else of their
// address. A graph takes what its source holds at each launch, so its copies have none.
static struct event identified(struct event event, struct transfer t) {
  if (t.flags & STRIDED || !t.from || (event.graph && !(t.flags & FILLS))) return event;
  uint64_t start = now();
  CUmemorytype type = t.flags & FILLS ? CU_MEMORYTYPE_DEVICE : memory_type(t.from);
  event.hash = type > CU_MEMORYTYPE_HOST ? digest(&t.from, sizeof t.from) : digest((const void *)t.from, t.bytes);
  if (!type || (type == CU_MEMORYTYPE_HOST && event.flags & LANDS)) event.flags |= SNAPSHOT;
  leave_out(now() - start);
  return event;
}

static struct event touching(struct event event, enum kind kind, struct place place, struct transfer t) {
  event.kind = kind;
  event.flags |= t.flags;
  event.object = place.symbol;
  event.offset = place.offset;
  event.bytes = t.bytes < place.room ? t.bytes : place.room;
  return event;
}

bool report_transfer(struct event event, struct transfer t, void (*report)(struct event)) {
  struct place target = symbol_at(t.to), source = symbol_at(t.flags & FILLS ? 0 : t.from);
  if (!t.bytes || (!target.symbol && !source.symbol)) return false;
  if (source.symbol) report(touching(event, READ, source, t));
  if (target.symbol) {
    event = identified(touching(event, WRITE, target, t), t);
    bool again = note_upload(target, t.bytes, event.hash);
    if (with_results && !again && !target.offset && event.flags & SNAPSHOT && event.bytes <= CONSTANT_BYTES)
      upload_save(target.symbol, (const char *)t.from, event.bytes);
    report(event);
  }
  return true;
}

// waiting returns what a call tells the host: that earlier work has ended, and that the transfer has.
// CUDA does not hold a program to the direction that a call names, so the driver is asked.
static enum flag waiting(const struct call *call, struct transfer t) {
  if (t.flags & FILLS) return 0;
  CUmemorytype to = t.to ? memory_type(t.to) : CU_MEMORYTYPE_ARRAY;
  if (call->rule->stream != NONE) return to ? 0 : WAITS | LANDS;  // a copy to pageable memory waits, whatever its name says
  if (to <= CU_MEMORYTYPE_HOST) return WAITS | LANDS;
  CUmemorytype from = t.from ? memory_type(t.from) : CU_MEMORYTYPE_ARRAY;
  if (from > CU_MEMORYTYPE_HOST) return 0;
  return from || t.bytes <= INLINE_BYTES ? WAITS | LANDS : WAITS;
}

static void transferred(const struct call *call, struct transfer t) {
  CUstream stream = stream_in(call);
  if (captured(call, stream)) return;
  uint64_t start = now();
  struct event event = on_stream(call, BARRIER, stream);
  event.status = compare_end();
  event.flags = waiting(call, t);
  bool touches = symbol_at(t.to).symbol || symbol_at(t.from).symbol;
  if (touches) event.site = program_site(call);
  leave_out(now() - start);
  if (!touches || !report_transfer(event, t, report_copy)) {
    // Managed memory makes even a copy within the device wait, so each synchronous copy counts as a wait.
    if (event.flags || (call->rule->stream == NONE && !(t.flags & FILLS))) event.kind = STREAM_DONE;
    // Other work matters only in the legacy stream, which orders the blocking streams around it.
    if (event.kind == STREAM_DONE || stream == CU_STREAM_LEGACY) emit(event);
    if (event.kind == STREAM_DONE) note_wait();
  }
}

// Plain copies. The rule's kind is WRITE if the call's name says that the source is
// on the host, and READ if the destination.

static struct transfer plain_transfer(const struct call *call) {
  const struct rule *rule = call->rule;
  return (struct transfer){argument(call, rule->first), argument(call, rule->second), argument(call, rule->bytes)};
}

static void copying(const struct call *call) {
  start_clock(call);
  struct transfer t = plain_transfer(call);
  struct place target = symbol_at(t.to);
  if (with_results || !target.symbol || t.bytes > target.room || target.context != call->data->context) return;
  CUstream stream = stream_in(call);
  if (!is_capturing(stream)) compare_begin(stream, target, t.to, t.bytes, waiting(call, t) & WAITS);
}

static void copied(const struct call *call) { transferred(call, plain_transfer(call)); }

// A failed call may have had a variable's address, or that of its shadow on the host.
static void failed_at(const struct call *call, uint64_t address, size_t bytes) {
  struct place place = symbol_at(address);
  uint64_t shadow = place.symbol ? 0 : address_name(address);
  if (place.symbol || shadow)
    emit((struct event){COPY_FAILED, BY_ADDRESS, status_of(call), .site = program_site(call), .object = place.name,
                        .offset = place.offset, .bytes = bytes, .hash = shadow});
}

static void copy_failed(const struct call *call) {
  compare_end();
  if (in_symbol_call()) return;
  struct transfer t = plain_transfer(call);
  if (call->rule->kind != READ) failed_at(call, t.to, t.bytes);
  if (call->rule->kind != WRITE) failed_at(call, t.from, t.bytes);
}

// A synchronous peer copy takes its turn among all the work of both devices.
static void copied_between_peers(const struct call *call) {
  emit((struct event){CONTEXT_DONE});
  copied(call);
  emit((struct event){CONTEXT_DONE});
}

// Copies of rows and slices.

struct side {
  uint64_t start, row, slice;
};

static struct side side_of(CUmemorytype type, const void *host, CUdeviceptr device, size_t x, size_t y, size_t z, size_t pitch, size_t height) {
  if (type == CU_MEMORYTYPE_ARRAY) return (struct side){0};
  uint64_t base = type == CU_MEMORYTYPE_HOST ? (uint64_t)host : device;
  return (struct side){base + (z * height + y) * pitch + x, pitch, pitch * height};
}

// span returns the bytes from a side's first to its last. An array has no gaps.
static size_t span(struct side side, size_t width, size_t height, size_t depth) {
  return side.start ? (depth - 1) * side.slice + (height - 1) * side.row + width : width * height * depth;
}

static struct transfer between(struct side to, struct side from, size_t width, size_t height, size_t depth) {
  size_t bytes = width * height * depth;
  if (!bytes) return (struct transfer){0};
  size_t written = span(to, width, height, depth), read = span(from, width, height, depth);
  return (struct transfer){to.start, from.start, symbol_at(to.start).symbol ? written : read, written == bytes && read == bytes ? 0 : STRIDED};
}

#define SIDE(p, end, z, height) side_of(p->end##MemoryType, p->end##Host, p->end##Device, p->end##XInBytes, p->end##Y, z, p->end##Pitch, height)

struct transfer volume_transfer(const CUDA_MEMCPY3D *p) {
  return between(SIDE(p, dst, p->dstZ, p->dstHeight), SIDE(p, src, p->srcZ, p->srcHeight), p->WidthInBytes, p->Height, p->Depth);
}

// A peer copy's structure has contexts where this one has reserved fields.
static void copied_3d(const struct call *call) { transferred(call, volume_transfer(FIRST(const CUDA_MEMCPY3D *, call))); }

static void copied_2d(const struct call *call) {
  const CUDA_MEMCPY2D *p = FIRST(const CUDA_MEMCPY2D *, call);
  transferred(call, between(SIDE(p, dst, 0, 0), SIDE(p, src, 0, 0), p->WidthInBytes, p->Height, 1));
}

// Batches.

static void copied_batch(const struct call *call) {
  const cuMemcpyBatchAsync_v2_params *p = call->data->functionParams;
  for (size_t i = 0; i < p->count; i++) transferred(call, (struct transfer){p->dsts[i], p->srcs[i], p->sizes[i]});
}

static struct side operand_side(const CUmemcpy3DOperand *operand, const CUextent3D *extent) {
  if (operand->type != CU_MEMCPY_OPERAND_TYPE_POINTER) return (struct side){0};
  size_t row = operand->op.ptr.rowLength ? operand->op.ptr.rowLength : extent->width;
  return (struct side){operand->op.ptr.ptr, row, row * (operand->op.ptr.layerHeight ? operand->op.ptr.layerHeight : extent->height)};
}

static void copied_3d_batch(const struct call *call) {
  size_t count = call->rule->bytes == NONE ? 1 : argument(call, call->rule->bytes);
  for (const CUDA_MEMCPY3D_BATCH_OP *op = FIRST(const CUDA_MEMCPY3D_BATCH_OP *, call); count--; op++) {
    struct side to = operand_side(&op->dst, &op->extent), from = operand_side(&op->src, &op->extent);
    // With an array, the extent counts elements of a size that the call does not give.
    if ((!to.start || !from.start) && symbol_at(to.start | from.start).symbol) unfollowed(call);
    else transferred(call, between(to, from, op->extent.width, op->extent.height, op->extent.depth));
  }
}

// Fills. The rule's bytes is the size of an element, and all sizes have their arguments in the same places.

struct transfer fill_transfer(uint64_t to, uint32_t value, size_t element, size_t width, size_t height, size_t pitch) {
  for (size_t filled = element; filled < sizeof value; filled *= 2) value = (value & ((1u << 8 * filled) - 1)) * (1 + (1u << 8 * filled));
  struct transfer t = between((struct side){to, pitch}, (struct side){0}, width * element, height, 1);
  return (struct transfer){to, 1ull << 63 | value, t.bytes, t.flags | FILLS};
}

static void filled(const struct call *call) {
  const cuMemsetD32_v2_params *p = call->data->functionParams;
  transferred(call, fill_transfer(p->dstDevice, p->ui, call->rule->bytes, p->N, 1, 0));
}

static void fill_failed(const struct call *call) {
  const cuMemsetD32_v2_params *p = call->data->functionParams;
  failed_at(call, p->dstDevice, p->N * call->rule->bytes);
}

static void filled_2d(const struct call *call) {
  const cuMemsetD2D32_v2_params *p = call->data->functionParams;
  transferred(call, fill_transfer(p->dstDevice, p->ui, call->rule->bytes, p->Width, p->Height, p->dstPitch));
}

static void wrote_value(const struct call *call) {
  const cuStreamWriteValue32_v2_params *p = call->data->functionParams;
  transferred(call, fill_transfer(p->addr, p->value, call->rule->bytes, 1, 1, 0));
}

#define COPY(name, kind, stream, to, from) {#name, copying, copied, copy_failed, kind, stream, to, from, AT(name, ByteCount)}
// A copy has its first arguments where its asynchronous twin has them.
#define COPIES(name, v, kind, to, from)                          \
  COPY(name##v, kind, NONE, AT(name##v, to), AT(name##v, from)), \
  COPY(name##Async##v, kind, AT(name##Async##v, hStream), AT(name##v, to), AT(name##v, from))
#define SHAPE(name, handler, stream) {#name, start_clock, handler, NULL, 0, stream, 0}
#define SHAPES(name, v, handler) SHAPE(name##v, handler, NONE), SHAPE(name##Async##v, handler, AT(name##Async##v, hStream))
#define BATCH(name, handler, operations, count) {#name, start_clock, handler, NULL, 0, AT(name, hStream), operations, NONE, count}
#define FILLS_OF(name, element, handler, failed)                              \
  {#name "_v2", NULL, handler, failed, .stream = NONE, .bytes = element}, \
  {#name "Async", NULL, handler, failed, .stream = AT(name##Async, hStream), .bytes = element}

const struct rule copy_rules[] = {
    COPIES(cuMemcpyHtoD, _v2, WRITE, dstDevice, srcHost),
    COPIES(cuMemcpyDtoH, _v2, READ, dstHost, srcDevice),
    COPIES(cuMemcpyDtoD, _v2, 0, dstDevice, srcDevice),
    COPIES(cuMemcpy, , 0, dst, src),
    COPY(cuMemcpyPeerAsync, 0, AT(cuMemcpyPeerAsync, hStream), AT(cuMemcpyPeer, dstDevice), AT(cuMemcpyPeer, srcDevice)),
    {"cuMemcpyPeer", copying, copied_between_peers, copy_failed, 0, NONE, AT(cuMemcpyPeer, dstDevice), AT(cuMemcpyPeer, srcDevice), AT(cuMemcpyPeer, ByteCount)},
    {"cuMemcpyWithAttributesAsync", copying, copied, copy_failed, 0, AT(cuMemcpyWithAttributesAsync, hStream), AT(cuMemcpyWithAttributesAsync, dst),
     AT(cuMemcpyWithAttributesAsync, src), AT(cuMemcpyWithAttributesAsync, size)},

    COPY(cuMemcpyAtoD_v2, WRITE, NONE, AT(cuMemcpyAtoD_v2, dstDevice), NONE),
    COPY(cuMemcpyDtoA_v2, READ, NONE, NONE, AT(cuMemcpyDtoA_v2, srcDevice)),
    COPY(cuMemcpyAtoA_v2, 0, NONE, NONE, NONE),
    COPY(cuMemcpyHtoA_v2, WRITE, NONE, NONE, AT(cuMemcpyHtoA_v2, srcHost)),
    COPY(cuMemcpyAtoH_v2, READ, NONE, AT(cuMemcpyAtoH_v2, dstHost), NONE),
    COPY(cuMemcpyHtoAAsync_v2, WRITE, AT(cuMemcpyHtoAAsync_v2, hStream), NONE, AT(cuMemcpyHtoA_v2, srcHost)),
    COPY(cuMemcpyAtoHAsync_v2, READ, AT(cuMemcpyAtoHAsync_v2, hStream), AT(cuMemcpyAtoH_v2, dstHost), NONE),

    SHAPES(cuMemcpy2D, _v2, copied_2d),
    SHAPE(cuMemcpy2DUnaligned_v2, copied_2d, NONE),
    SHAPES(cuMemcpy3D, _v2, copied_3d),
    SHAPES(cuMemcpy3DPeer, , copied_3d),
    BATCH(cuMemcpyBatchAsync, copied_batch, NONE, NONE),
    BATCH(cuMemcpyBatchAsync_v2, copied_batch, NONE, NONE),
    BATCH(cuMemcpy3DBatchAsync, copied_3d_batch, AT(cuMemcpy3DBatchAsync, opList), AT(cuMemcpy3DBatchAsync, numOps)),
    BATCH(cuMemcpy3DBatchAsync_v2, copied_3d_batch, AT(cuMemcpy3DBatchAsync_v2, opList), AT(cuMemcpy3DBatchAsync_v2, numOps)),
    BATCH(cuMemcpy3DWithAttributesAsync, copied_3d_batch, AT(cuMemcpy3DWithAttributesAsync, op), NONE),

    FILLS_OF(cuMemsetD8, 1, filled, fill_failed),
    FILLS_OF(cuMemsetD16, 2, filled, fill_failed),
    FILLS_OF(cuMemsetD32, 4, filled, fill_failed),
    FILLS_OF(cuMemsetD2D8, 1, filled_2d, NULL),
    FILLS_OF(cuMemsetD2D16, 2, filled_2d, NULL),
    FILLS_OF(cuMemsetD2D32, 4, filled_2d, NULL),
    {"cuStreamWriteValue32", NULL, wrote_value, .bytes = 4},
    {"cuStreamWriteValue32_v2", NULL, wrote_value, .bytes = 4},
    {"cuStreamWriteValue64", NULL, wrote_value, .bytes = 8},
    {"cuStreamWriteValue64_v2", NULL, wrote_value, .bytes = 8},
    {NULL},
};
