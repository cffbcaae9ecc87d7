#pragma once

namespace cipher {
extern __constant__ unsigned box[256];
void fill();
}
