// Starts CUDA, and does nothing with it.
int main() { return cudaFree(nullptr) != cudaSuccess; }
