// The repair of ../local-neighbour.cl.
kernel void local_neighbour(global const int *in, global int *out) {
    local int first[64], second[64];
    int l = get_local_id(0);
    first[l] = in[l];
    second[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = first[(l + 1) % 64];
    out[get_global_id(0)] = next * second[63 - l];
}
