// Prints those of its arguments for which the tracer has no rule.
#include <stdio.h>

#include "calls.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (!rule_for(argv[i])) puts(argv[i]);
}
