// Each call of report prints the address that it returns to. The test names these lines.
#include <cstdio>
#define APART __attribute__((noipa))
APART void report() { printf("%p\n", __builtin_return_address(0)); }
static inline void inlined() { report(); }
APART static void jumps() { report(); }
APART void jumps_twice() { jumps(); }
APART void branches(bool directly) {
  if (directly) report();
  else jumps();
}
int main() {
  inlined();
  jumps();
  jumps_twice();
  branches(true);
}
