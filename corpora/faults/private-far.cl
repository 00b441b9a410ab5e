// An index from the input goes far outside a private array.
kernel void private_far(global const int *in, global int *out) {
    int i = get_global_id(0), table[300];
    for (int k = 0; k < 300; k++) table[k] = k * i;
    int found = table[in[i] * 1000]; // fault: out-of-bounds
    out[i] = found;
}
