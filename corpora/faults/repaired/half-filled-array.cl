// The repair of ../half-filled-array.cl.
kernel void half_filled_array(global const int *in, global int *out, int n) {
    int i = get_global_id(0), table[16];
    for (int k = 0; k < 16; k++) table[k] = k * i + n;
    int found = table[in[i] % 16];
    out[i] = found;
}
