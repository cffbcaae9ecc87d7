#include "../include/tables.cuh"

__constant__ int elsewhere[4] = {1, 2, 3, 4};
