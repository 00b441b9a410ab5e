// Devices: tgllp dg2 bmg
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__attribute__((noinline)) float pick(float *values, int n) { return values[n & 63] + fibonacci(n); }

kernel void calls(global float *out, global int *in) {
    float values[64];
    for (int j = 0; j < 64; j++) values[j] = in[j] * get_global_id(0);
    out[get_global_id(0)] = pick(values, in[get_global_id(0)]);
}
