// Usage: program SCENE [COUNT]
#include <string.h>

int play(int argc, char **argv, const char *data);
void to_symbol(const void *from, size_t bytes);

// The compiler inlines this, so that only debug information shows it.
static inline void overflow(void) { to_symbol("", 257); }

int main(int argc, char **argv) {
  int status = play(argc, argv, "a password of the user's");
  if (!strcmp(argv[1], "fail")) overflow();
  return status;
}
