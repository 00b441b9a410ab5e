// The repair of ../histogram-bin.cl.
kernel void histogram_bin(global const int *in, global int *bins) {
    int value = in[get_global_id(0)];
    atomic_inc(&bins[value / 8]);
}
