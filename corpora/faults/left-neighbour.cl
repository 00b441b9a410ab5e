// The first work-item has no left neighbour.
kernel void left_neighbour(global const int *in, global int *out) {
    int i = get_global_id(0);
    int left = in[i - 1]; // fault: out-of-bounds
    out[i] = 3 * left;
}
