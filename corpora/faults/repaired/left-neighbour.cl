// The repair of ../left-neighbour.cl.
kernel void left_neighbour(global const int *in, global int *out) {
    int i = get_global_id(0);
    int left = in[max(i - 1, 0)];
    out[i] = 3 * left;
}
