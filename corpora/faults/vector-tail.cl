// The offset of vload4 counts vectors, not elements.
kernel void vector_tail(global const int *in, global int *out) {
    int i = get_global_id(0);
    int4 v = vload4(4 * i, in); // fault: out-of-bounds
    out[i] = v.x + v.y * v.z - v.w;
}
