// The mean of each value and its two neighbours, times a gain. WIDTH and TILE are macros that
// smmforge defines.
__global__ void blur(float* out, const float* in, float gain) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * TILE;
  for (int i = first; i < first + TILE && i < WIDTH; ++i)
    out[i] = gain * (in[max(i - 1, 0)] + in[i] + in[min(i + 1, WIDTH - 1)]) / 3;
}
