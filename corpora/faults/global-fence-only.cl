// The barrier fences global memory, and the data is in local memory.
kernel void global_fence_only(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    tile[l] = l * l; // other
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l ^ 32]; // fault: data-race
}
