// One path leaves the variable unset, and the other needs no branch.
kernel void missing_default(global const int *in, global int *out) {
    int i = get_global_id(0), sign;
    if (in[i] > 0)
        sign = 1;
    out[i] = sign; // fault: uninitialized
}
