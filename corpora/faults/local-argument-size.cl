// The host gave the size of local memory in elements, not bytes.
kernel void local_argument_size(global const int *in, global int *out, local int *tile) {
    int l = get_local_id(0);
    tile[l] = in[get_global_id(0)]; // fault: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l / 4];
}
