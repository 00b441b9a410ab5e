// The kernel works in place, and its input is read-only.
kernel void in_place(global int *in, global int *out) {
    int i = get_global_id(0);
    in[i] = in[i] * 2; // fault: read-only
}
