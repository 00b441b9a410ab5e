// The repair of ../packed-header.cl.
kernel void packed_header(global const uchar *message, global int *out) {
    int i = get_global_id(0);
    int value = as_int(vload4(i, message + 1));
    out[i] = value;
}
