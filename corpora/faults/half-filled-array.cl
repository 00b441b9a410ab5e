// Only part of a private array is filled.
kernel void half_filled_array(global const int *in, global int *out, int n) {
    int i = get_global_id(0), table[16];
    for (int k = 0; k < n; k++) table[k] = k * i;
    int found = table[in[i] % 16]; // origin
    out[i] = found; // fault: uninitialized
}
