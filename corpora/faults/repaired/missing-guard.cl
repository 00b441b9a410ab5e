// The repair of ../missing-guard.cl.
kernel void missing_guard(global const int *in, global int *out, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    out[i] = 2 * in[i];
}
