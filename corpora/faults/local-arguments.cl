// One local argument overflows into the next.
kernel void local_arguments(global const int *in, global int *out, local int *keys, local int *values) {
    int l = get_local_id(0);
    keys[l + 1] = in[l]; // fault: out-of-bounds
    values[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = keys[l | 1] * values[63 - l];
}
