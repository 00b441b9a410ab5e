// There is no room for the terminator.
kernel void string_terminator(global uchar *text, int n) {
    int i = get_global_id(0);
    if (i <= n)
        text[i] = i < n ? 'a' + i % 26 : 0; // fault: out-of-bounds
}
