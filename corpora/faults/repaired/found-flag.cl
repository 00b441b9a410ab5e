// The repair of ../found-flag.cl.
kernel void found_flag(global const int *in, global int *found) {
    int i = get_global_id(0);
    if (in[i] % 50 == 7)
        *found = 1;
}
