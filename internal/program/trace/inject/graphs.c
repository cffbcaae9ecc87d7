// A graph is read from the driver when it is made executable, however it was built.
// Each node is reported as the events that a call in a stream would cause.
#include <stdlib.h>

#include "calls.h"

static void note_node(const struct call *call, CUgraphNode node) {
  if (!with_results) emit((struct event){NODE_MADE, .site = program_site(call), .node = (uintptr_t)node});
}

bool captured(const struct call *call, CUstream stream) {
  if (!is_capturing(stream)) return false;
  // The node that the call added is now all that the stream depends on.
  CUstreamCaptureStatus status;
  const CUgraphNode *nodes;
  const CUgraphEdgeData *edges;
  size_t count = 0;
  if (nv.reads_graphs && !nv.cuStreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &nodes, &edges, &count) && count == 1) note_node(call, *nodes);
  return true;
}

static void added_node(const struct call *call) { note_node(call, *FIRST(CUgraphNode *, call)); }

static CUresult get_params(CUgraphNode node, CUgraphNodeParams *p) {
  CUresult result = nv.cuGraphNodeGetType(node, &p->type);
  if (result) return result;
  switch (p->type) {  // the newer structures only add to the older
    case CU_GRAPH_NODE_TYPE_KERNEL: return nv.cuGraphKernelNodeGetParams_v2(node, (CUDA_KERNEL_NODE_PARAMS *)&p->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return nv.cuGraphMemcpyNodeGetParams(node, &p->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: return nv.cuGraphMemsetNodeGetParams(node, (CUDA_MEMSET_NODE_PARAMS *)&p->memset);
    case CU_GRAPH_NODE_TYPE_GRAPH: return nv.cuGraphChildGraphNodeGetGraph(node, &p->graph.graph);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return nv.cuGraphEventRecordNodeGetEvent(node, &p->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return nv.cuGraphEventWaitNodeGetEvent(node, &p->eventWait.event);
    default: return CUDA_SUCCESS;
  }
}

static void emit_as(struct event event, enum kind kind, uint64_t object) {
  event.kind = kind;
  event.object = object;
  emit(event);
}

static void report_graph(struct event event, CUgraph graph);

// event names the graph and the node.
static void report_work(struct event event, const CUgraphNodeParams *p) {
  const CUDA_MEMSET_NODE_PARAMS_v2 *set = &p->memset;
  switch (p->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      event = name_kernel(event, p->kernel.func ? p->kernel.func : (CUfunction)p->kernel.kern, NULL);
      return emit_as(event, LAUNCH, event.object);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      report_transfer(event, volume_transfer(&p->memcpy.copyParams), emit);
      return;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      report_transfer(event, fill_transfer(set->dst, set->value, set->elementSize, set->width, set->height, set->pitch), emit);
      return;
    case CU_GRAPH_NODE_TYPE_GRAPH: {  // a child graph goes by its node's handle
      struct event child = event;
      child.graph = event.node;
      report_graph(child, p->graph.graph);
      return emit_as(event, GRAPH_LAUNCH, event.node);
    }
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return emit_as(event, MARK, (uintptr_t)p->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return emit_as(event, MARK_AWAITED, (uintptr_t)p->eventWait.event);
    case CU_GRAPH_NODE_TYPE_HOST:
      event.flags = ASSUMED;
      return emit_as(event, STREAM_DONE, name_of("a graph's host node"));
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return emit_as(event, UNFOLLOWED, name_of("a graph's conditional node"));
    default: return emit_as(event, UNFOLLOWED, name_of("a graph's node of an unknown kind"));
  }
}

static bool report_nodes(struct event event, CUgraph graph) {
  size_t count = 0;
  if (nv.cuGraphGetNodes(graph, NULL, &count)) return false;
  CUgraphNode *nodes = calloc(count + 1, sizeof *nodes);
  bool read = nodes && (!count || !nv.cuGraphGetNodes(graph, nodes, &count));
  for (size_t i = 0; read && i < count; i++) {
    CUgraphNodeParams params = {0};
    event.node = (uintptr_t)nodes[i];
    emit_as(event, NODE, 0);
    read = !get_params(nodes[i], &params);
    if (read) report_work(event, &params);
  }
  free(nodes);
  return read;
}

static bool report_edges(struct event event, CUgraph graph) {
  size_t count = 0;
  if (nv.cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &count)) return false;
  CUgraphNode *ends = calloc(2 * count + 1, sizeof *ends), *from = ends, *to = ends + count;
  CUgraphEdgeData *kinds = calloc(count + 1, sizeof *kinds);
  bool read = ends && kinds && (!count || !nv.cuGraphGetEdges_v2(graph, from, to, kinds, &count));
  for (size_t i = 0; read && i < count; i++) {
    event.node = (uintptr_t)to[i];
    emit_as(event, EDGE, (uintptr_t)from[i]);
  }
  free(ends);
  free(kinds);
  return read;
}

static void report_graph(struct event event, CUgraph graph) {
  event.node = 0;
  emit_as(event, GRAPH_MADE, 0);
  if (!nv.reads_graphs || !report_nodes(event, graph) || !report_edges(event, graph))
    emit((struct event){UNFOLLOWED, .object = name_of("a graph that the driver would not describe")});
}

static struct event in_graph(const struct call *call, CUgraphExec graph) {
  return (struct event){.site = program_site(call), .context = (uintptr_t)call->data->context, .graph = (uintptr_t)graph};
}

static void instantiated(const struct call *call) {
  const cuGraphInstantiateWithFlags_params *p = call->data->functionParams;
  if (!with_results) report_graph(in_graph(call, *p->phGraphExec), p->hGraph);
}

static void updated(const struct call *call) {
  const cuGraphExecUpdate_params *p = call->data->functionParams;
  if (!with_results) report_graph(in_graph(call, p->hGraphExec), p->hGraph);
}

// The calls that change one node take the executable graph, the node, and then its new work.
static struct event in_node(const struct call *call) {
  const cuGraphExecNodeSetParams_params *p = call->data->functionParams;
  struct event event = in_graph(call, p->hGraphExec);
  event.node = (uintptr_t)p->hNode;
  return event;
}
#define WORK(type, call) ((type)PARAMS(cuGraphExecNodeSetParams, call)->nodeParams)

static void replace(const struct call *call, const CUgraphNodeParams *params) {
  if (with_results) return;
  struct event event = in_node(call);
  emit_as(event, NODE_REPLACED, 0);
  report_work(event, params);
}

static void set_node(const struct call *call) { replace(call, WORK(const CUgraphNodeParams *, call)); }

static void set_kernel(const struct call *call) {
  const CUDA_KERNEL_NODE_PARAMS *p = WORK(const CUDA_KERNEL_NODE_PARAMS *, call);
  replace(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_KERNEL, .kernel = {.func = p->func ? p->func : (CUfunction)p->kern}});
}

static void set_copy(const struct call *call) {
  replace(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy = {.copyParams = *WORK(const CUDA_MEMCPY3D *, call)}});
}

static void set_fill(const struct call *call) {
  const CUDA_MEMSET_NODE_PARAMS *p = WORK(const CUDA_MEMSET_NODE_PARAMS *, call);
  replace(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMSET, .memset = {p->dst, p->pitch, p->value, p->elementSize, p->width, p->height}});
}

static void set_child(const struct call *call) { replace(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph = {WORK(CUgraph, call)}}); }

static void set_record(const struct call *call) {
  replace(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord = {WORK(CUevent, call)}});
}

static void set_wait(const struct call *call) {
  replace(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .eventWait = {WORK(CUevent, call)}});
}

static void switched(const struct call *call) {
  if (!with_results) emit_as(in_node(call), NODE_SWITCHED, PARAMS(cuGraphNodeSetEnabled, call)->isEnabled);
}

static void launched(const struct call *call) {
  CUstream stream = stream_in(call);
  if (captured(call, stream)) return;
  struct event event = on_stream(call, GRAPH_LAUNCH, stream);
  event.site = program_site(call);
  emit_as(event, GRAPH_LAUNCH, FIRST(uint64_t, call));
  note_launch();
}

static void destroyed(const struct call *call) { emit((struct event){GRAPH_ENDED, .object = FIRST(uint64_t, call)}); }

const struct rule graph_rules[] = {
    {"cuStreamBeginCapture*", began_capture},
    {"cuGraphAdd*Node*", NULL, added_node},
    {"cuGraphInstantiate", NULL, instantiated},
    {"cuGraphInstantiate_v2", NULL, instantiated},
    {"cuGraphInstantiateWithFlags", NULL, instantiated},
    {"cuGraphInstantiateWithParams", NULL, instantiated},
    {"cuGraphExecUpdate", NULL, updated},
    {"cuGraphExecUpdate_v2", NULL, updated},
    {"cuGraphExecNodeSetParams", NULL, set_node},
    {"cuGraphExecKernelNodeSetParams", NULL, set_kernel},
    {"cuGraphExecKernelNodeSetParams_v2", NULL, set_kernel},
    {"cuGraphExecMemcpyNodeSetParams", NULL, set_copy},
    {"cuGraphExecMemsetNodeSetParams", NULL, set_fill},
    {"cuGraphExecChildGraphNodeSetParams", NULL, set_child},
    {"cuGraphExecEventRecordNodeSetEvent", NULL, set_record},
    {"cuGraphExecEventWaitNodeSetEvent", NULL, set_wait},
    {"cuGraphNodeSetEnabled", NULL, switched},
    ON(cuGraphLaunch, launched, GRAPH_LAUNCH, AT(cuGraphLaunch, hStream), 0),
    {"cuGraphExecDestroy", destroyed},
    {NULL},
};
