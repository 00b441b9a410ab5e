// Those that find something store different values. Storing the same one is harmless.
kernel void found_flag(global const int *in, global int *found) {
    int i = get_global_id(0);
    if (in[i] % 50 == 7)
        *found = i; // fault: data-race
}
