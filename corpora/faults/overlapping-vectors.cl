// Pixels have three bytes, and each store writes four.
kernel void overlapping_vectors(global uchar *pixels) {
    uchar i = get_global_id(0);
    vstore4((uchar4)(i), 0, pixels + 3 * i); // fault: data-race
}
