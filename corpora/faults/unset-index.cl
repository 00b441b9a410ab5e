// The indices were never uploaded.
kernel void unset_index(global const int *indices, global const int *in, global int *out) {
    int index = indices[get_global_id(0)]; // origin
    int value = in[index]; // fault: uninitialized
    out[get_global_id(0)] = value;
}
