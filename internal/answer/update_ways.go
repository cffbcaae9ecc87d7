package answer

import (
	"strings"

	"gpubench/internal/answer/catalog"
)

// updateWay is what a programmer needs to know of a way to bring a kernel new values.
type updateWay struct {
	arm string
	// price is the share of the time that it must save to be worth its code and care.
	price float64
	// condition keeps it correct, and code is a step of it, after updatePreamble.
	condition, code string
	// constant says that the kernel reads the values through the constant cache.
	constant bool
}

const updatePreamble = "struct Values { float v[16]; };"

const (
	oneStream    = "Keep the copies and the kernels in one stream, so that no copy overtakes a kernel."
	pinnedSource = "An asynchronous copy reads its pinned source later: wait before you rewrite the source, or give each queued launch its own."
)

// updateWays goes from the way that takes least code and care to the one that takes most.
var updateWays = []updateWay{
	{arm: catalog.ArmByParams, constant: true, code: `
__global__ void takesValues(float* data, Values values);
void byParameters(float* data, const Values& values, dim3 grid, dim3 block) {
  takesValues<<<grid, block>>>(data, values);
}`},
	{arm: catalog.ArmByBuffer, price: 0.01, condition: oneStream, code: `
__global__ void readsBuffer(float* data, const Values* __restrict__ values);
void byBuffer(float* data, Values* buffer, const Values& values, dim3 grid, dim3 block) {
  cudaMemcpy(buffer, &values, sizeof values, cudaMemcpyHostToDevice);
  readsBuffer<<<grid, block>>>(data, buffer);
}`},
	{arm: catalog.ArmBySymbol, price: 0.03, condition: oneStream, constant: true, code: `
__constant__ Values constants;
__global__ void readsConstants(float* data);
void bySymbol(float* data, const Values& values, dim3 grid, dim3 block) {
  cudaMemcpyToSymbol(constants, &values, sizeof values);
  readsConstants<<<grid, block>>>(data);
}`},
	{arm: catalog.ArmByBufferAsync, price: 0.10, condition: pinnedSource, code: `
__global__ void readsBuffer(float* data, const Values* __restrict__ values);
void byAsyncBuffer(float* data, Values* buffer, const Values* pinned, dim3 grid, dim3 block, cudaStream_t stream) {
  cudaMemcpyAsync(buffer, pinned, sizeof *pinned, cudaMemcpyHostToDevice, stream);
  readsBuffer<<<grid, block, 0, stream>>>(data, buffer);
}`},
	{arm: catalog.ArmBySymbolAsync, price: 0.12, condition: pinnedSource, constant: true, code: `
__constant__ Values streamed;
__global__ void readsStreamed(float* data);
void byAsyncSymbol(float* data, const Values* pinned, dim3 grid, dim3 block, cudaStream_t stream) {
  cudaMemcpyToSymbolAsync(streamed, pinned, sizeof *pinned, 0, cudaMemcpyHostToDevice, stream);
  readsStreamed<<<grid, block, 0, stream>>>(data);
}`},
	{arm: catalog.ArmByGraphParams, price: 0.12, constant: true,
		condition: "Build the graph once. Its replay can be slower than a plain launch if only a few values change.", code: `
__global__ void takesValues(float* data, Values values);
// Once: node comes from cudaGraphAddKernelNode, and graph from cudaGraphInstantiate.
void byGraphParameters(cudaGraphExec_t graph, cudaGraphNode_t node, float* data, Values values, dim3 grid, dim3 block) {
  void* arguments[] = {&data, &values};
  const cudaKernelNodeParams launch = {(void*)takesValues, grid, block, 0, arguments};
  cudaGraphExecKernelNodeSetParams(graph, node, &launch);
  cudaGraphLaunch(graph, 0);
}`},
	{arm: catalog.ArmByGraph, price: 0.20, constant: true,
		condition: "A graph's copy reads its pinned source when it runs: wait before you rewrite the source, or give each queued launch its own source and graph.", code: `
// Once: graph captures a cudaMemcpyToSymbolAsync from pinned, and the launch.
void byGraph(cudaGraphExec_t graph, Values* pinned, const Values& values) {
  *pinned = values;
  cudaGraphLaunch(graph, 0);
}`},
}

// codeOf returns CUDA that compiles, with a step of each way.
func codeOf(ways []updateWay) string {
	pieces := []string{updatePreamble}
	for _, way := range ways {
		pieces = append(pieces, way.code)
	}
	return strings.Join(pieces, "\n")
}
