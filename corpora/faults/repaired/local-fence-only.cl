// The repair of ../local-fence-only.cl.
kernel void local_fence_only(global int *scratch, global int *out) {
    int i = get_global_id(0);
    scratch[i] = i * i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[i ^ 32];
}
