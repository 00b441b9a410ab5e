// The repair of ../in-place.cl.
kernel void in_place(global int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i] * 2;
}
