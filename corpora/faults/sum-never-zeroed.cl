// The sum does not start at zero.
kernel void sum_never_zeroed(global const float *in, global float *out, int n) {
    float sum;
    for (int k = 0; k < n; k++)
        sum += in[k] * get_global_id(0);
    out[get_global_id(0)] = sum; // fault: uninitialized
}
