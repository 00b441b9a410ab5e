// Integers are read from the bytes after a one-byte header.
kernel void packed_header(global const uchar *message, global int *out) {
    int i = get_global_id(0);
    int value = ((global const int *)(message + 1))[i]; // fault: misaligned
    out[i] = value;
}
