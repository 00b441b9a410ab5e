// An index goes just past a small private array.
kernel void private_near(global const int *in, global int *out) {
    int i = get_global_id(0), table[8];
    for (int k = 0; k < 8; k++) table[k] = k * i;
    int found = table[in[i] % 9]; // fault: out-of-bounds
    out[i] = found;
}
