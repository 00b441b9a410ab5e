// The repair of ../unset-index.cl.
kernel void unset_index(global const int *indices, global const int *in, global int *out) {
    int index = indices[get_global_id(0)];
    int value = in[index];
    out[get_global_id(0)] = value;
}
