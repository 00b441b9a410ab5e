// The mask is wider than the table.
kernel void constant_table(constant int *table, global int *out) {
    int i = get_global_id(0);
    int weight = table[i & 31]; // fault: out-of-bounds
    out[i] = weight * i;
}
