__constant__ float shared_table[15000], fetched[32];
__device__ float fetch(int i) { return fetched[i]; }
int main() {}
