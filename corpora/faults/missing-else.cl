// One path leaves the variable unset.
kernel void missing_else(global const int *in, global int *out) {
    int i = get_global_id(0), next;
    if (in[i] < 100)
        next = in[i + 1];
    out[i] = next; // fault: uninitialized
}
