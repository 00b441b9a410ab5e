// The repair of ../constant-table.cl.
kernel void constant_table(constant int *table, global int *out) {
    int i = get_global_id(0);
    int weight = table[i & 15];
    out[i] = weight * i;
}
