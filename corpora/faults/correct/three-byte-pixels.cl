// Each work-item reads and writes only its own three bytes.
kernel void three_byte_pixels(global uchar *pixels, global short *samples) {
    int i = get_global_id(0);
    vstore3(vload3(i, pixels).zyx + (uchar3)(1), i, pixels);
    vstore3(vload3(i, samples).zyx + (short3)(1), i, samples);
}
