// The repair of ../local-arguments.cl.
kernel void local_arguments(global const int *in, global int *out, local int *keys, local int *values) {
    int l = get_local_id(0);
    keys[(l + 1) % 64] = in[l];
    values[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = keys[l | 1] * values[63 - l];
}
