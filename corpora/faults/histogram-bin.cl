// A value is larger than the last bin.
kernel void histogram_bin(global const int *in, global int *bins) {
    int value = in[get_global_id(0)];
    atomic_inc(&bins[value / 7]); // fault: out-of-bounds
}
