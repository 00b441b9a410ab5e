// The repair of ../sum-never-zeroed.cl.
kernel void sum_never_zeroed(global const float *in, global float *out, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[k] * get_global_id(0);
    out[get_global_id(0)] = sum;
}
