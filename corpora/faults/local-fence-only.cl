// The barrier fences local memory, and the data is in global memory.
kernel void local_fence_only(global int *scratch, global int *out) {
    int i = get_global_id(0);
    scratch[i] = i * i; // other
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[i ^ 32]; // fault: data-race
}
