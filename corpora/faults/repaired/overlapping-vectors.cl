// The repair of ../overlapping-vectors.cl.
kernel void overlapping_vectors(global uchar *pixels) {
    uchar i = get_global_id(0);
    vstore3((uchar3)(i), 0, pixels + 3 * i);
}
