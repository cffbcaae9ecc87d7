// Every call of the driver has a rule, if only that it does not matter. One that has
// none is newer than this library, and is reported as not followed.
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"

void unfollowed(const struct call *call) { emit((struct event){UNFOLLOWED, .object = name_of(call->data->functionName)}); }

#define UNFOLLOWED_CALL(pattern) {pattern, NULL, unfollowed}

static const struct rule other_rules[] = {
    // The runtime's calls that lead to events are watched for their names and callers.
    {"cudaMemcpy*"}, {"cudaMemset*"}, {"*cudaLaunch*"}, {"cudaGraph*"},

    // These make a stream wait for what no call shows, or do work that is not described.
    UNFOLLOWED_CALL("cuStreamWaitValue*"),
    UNFOLLOWED_CALL("cuStreamBatchMemOp*"),
    UNFOLLOWED_CALL("cuWaitExternalSemaphoresAsync"),
    UNFOLLOWED_CALL("cuMemBatchDecompressAsync"),
    UNFOLLOWED_CALL("cuLaunchCooperativeKernelMultiDevice"),
    UNFOLLOWED_CALL("cuCheckpointProcess[CLRU]*"),
    // These have no documentation.
    UNFOLLOWED_CALL("cuGraph*WithArguments"),
    UNFOLLOWED_CALL("cuGraphNodeAddRelocation"),
    UNFOLLOWED_CALL("cuStreamSetFlags"),
    UNFOLLOWED_CALL("cuMemcpy_v2"),
    UNFOLLOWED_CALL("cuMultiKernelCooperativeDomain*"),
    UNFOLLOWED_CALL("cuSubgrid*"),
    // These are from before CUDA 4, or for Windows.
    UNFOLLOWED_CALL("cu64*"),
    UNFOLLOWED_CALL("cuD3D*"),
    UNFOLLOWED_CALL("cuModuleGetGlobal"),
    UNFOLLOWED_CALL("cuMemFree"),
    UNFOLLOWED_CALL("cuStreamDestroy"),
    UNFOLLOWED_CALL("cuEventDestroy"),
    UNFOLLOWED_CALL("cuMemcpy[ADH]to[ADH]"),
    UNFOLLOWED_CALL("cuMemcpy[ADH]to[ADH]Async"),
    UNFOLLOWED_CALL("cuMemcpy[23]D"),
    UNFOLLOWED_CALL("cuMemcpy[23]DAsync"),
    UNFOLLOWED_CALL("cuMemcpy2DUnaligned"),
    UNFOLLOWED_CALL("cuMemsetD*[^v][862]"),
    UNFOLLOWED_CALL("cuMemsetD8"),

    // The rest neither order work nor touch a variable. First, questions and settings.
    {"cu*Get*"}, {"cu*Attribute*"}, {"cuInit"}, {"cuDevice*"}, {"cuDev*Resource*"}, {"cuOccupancy*"}, {"cuFunc*"}, {"cuParamSet*"},
    {"cuKernelSet*"}, {"cuCtxSet*"}, {"cuCtxResetPersistingL2Cache"}, {"cuCtx*PeerAccess"}, {"cuStreamIsCapturing"}, {"cuEventElapsedTime*"},
    {"cuProfiler*"}, {"cuCoredump*"}, {"cuLogs*"}, {"cuNNSetAllocator"}, {"cuFlushGPUDirectRDMAWrites"},
    // Contexts and modules, whose beginnings and ends CUPTI reports by itself.
    {"cuCtxCreate*"}, {"cuCtxAttach"}, {"cuCtxDetach"}, {"cuCtxP*Current*"}, {"cuGreenCtxCreate"}, {"cuGreenCtxDestroy"},
    {"cuModuleLoad*"}, {"cuModuleEnumerateFunctions"}, {"cuLibraryLoad*"}, {"cuLibraryEnumerateKernels"}, {"cuLink*"}, {"cuCompilePtx"}, {"cuBinaryFree"},
    // Memory and other objects.
    {"cuMemAlloc"}, {"cuMemAlloc_v2"}, {"cuMemAllocHost*"}, {"cuMemAllocManaged"}, {"cuMemAllocPitch*"}, {"cuMemHost*"}, {"cuMemAddress*"},
    {"cuMemAdvise*"}, {"cuMemCreate"}, {"cuMemRelease"}, {"cuMemMap"}, {"cuMemUnmap"}, {"cuMemSet*"}, {"cuMem*Handle"}, {"cuMemPeer*"},
    {"cuMemPool*"}, {"cuMulticast*"}, {"cuIpc*"}, {"cuArray*"}, {"cuMipmappedArray*"}, {"cuTex*"}, {"cuSurf*"}, {"cuTensorMap*"},
    {"cuEventCreate*"}, {"cuSemaphore*"}, {"cuImportExternal*"}, {"cuDestroyExternal*"}, {"cu*UserObject*"},
    {"cuGraphics*"}, {"cuGL*"}, {"cuEGL*"}, {"cuVDPAU*"},
    // The building of graphs, and changes to nodes that are not looked into.
    {"cuGraphCreate"}, {"cuGraphClone"}, {"cuGraphDestroy"}, {"cuGraphDestroyNode"}, {"cuGraph*Dependencies*"}, {"cuGraphNodeFindInClone"},
    {"cuGraphDebugDotPrint"}, {"cuGraphConditionalHandleCreate"}, {"cuGraphNodeSetParams"}, {"cuGraph[BHKM]*NodeSetParams*"},
    {"cuGraphEvent*NodeSetEvent"}, {"cuGraph*ExternalSemaphores*NodeSetParams"}, {"cuGraphExecHostNodeSetParams"},
    {"cuGraphExecBatchMemOpNodeSetParams"}, {"cuStreamEndCapture*"}, {"cuStreamUpdateCaptureDependencies*"},
    {"cuThreadExchangeStreamCaptureMode"},
    {NULL},
};

const struct rule *rule_in(const struct rule *table, const char *name) {
  char plain[128];
  const char *suffix = strstr(name, "_pt");
  if (suffix && (!strncmp(suffix, "_ptds", 5) || !strncmp(suffix, "_ptsz", 5))) {
    snprintf(plain, sizeof plain, "%.*s%s", (int)(suffix - name), name, suffix + 5);
    name = plain;
  }
  bool of_runtime = strstr(name, "cuda");
  for (const struct rule *rule = table; rule->name; rule++) {
    // fnmatch is slow, and there are some 400,000 pairs.
    if (strncmp(rule->name, name, strcspn(rule->name, "*["))) continue;
    if (of_runtime == !!strstr(rule->name, "cuda") && !fnmatch(rule->name, name, 0)) return rule;
  }
  return NULL;
}

const struct rule *rule_for(const char *name) {
  const struct rule *tables[] = {symbol_rules, copy_rules, order_rules, graph_rules, other_rules}, *rule = NULL;
  for (size_t i = 0; !rule && i < sizeof tables / sizeof *tables; i++) rule = rule_in(tables[i], name);
  return rule;
}
