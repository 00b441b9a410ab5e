// Variables are set and used under the same conditions.
kernel void guarded_use(global const int *in, global float *out, int n) {
    local int tile[48];
    int i = get_global_id(0), l = get_local_id(0), best, at;
    bool has_any = false;
    if (i < n) tile[l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int mine = tile[l];
    for (int k = 0; k < l % 5; k++)
        if (!has_any || in[k * 7 % n] > best) has_any = true, best = in[k * 7 % n], at = k;
    float sum = has_any ? in[at] : 0;
    if ((mine > 3) & (i < n)) sum += 1;
    if (i >= n || mine % 3 == 0) sum += 2;
    out[i] = sum + (i < n ? (float)mine : 0);
}
