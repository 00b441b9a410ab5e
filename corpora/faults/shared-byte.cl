// Eight work-items each set a bit of one byte.
kernel void shared_byte(global uchar *bits) {
    int i = get_global_id(0);
    bits[i / 8] |= 1 << i % 8; // fault: data-race
}
