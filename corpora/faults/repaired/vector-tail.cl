// The repair of ../vector-tail.cl.
kernel void vector_tail(global const int *in, global int *out) {
    int i = get_global_id(0);
    int4 v = vload4(i, in);
    out[i] = v.x + v.y * v.z - v.w;
}
