// The repair of ../string-terminator.cl.
kernel void string_terminator(global uchar *text, int n) {
    int i = get_global_id(0);
    if (i < n)
        text[i] = i < n - 1 ? 'a' + i % 26 : 0;
}
