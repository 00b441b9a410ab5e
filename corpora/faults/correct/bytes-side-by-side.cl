// Work-items write neighbouring bytes and fields, and many store the same flag.
typedef struct { int a, b, c, d; } Four;

kernel void bytes_side_by_side(global uchar *bytes, global Four *fours, global int *out, global int *flag) {
    local short halves[36];
    int i = get_global_id(0), l = get_local_id(0);
    bytes[i] += i;
    halves[l] = i;
    if (i % 2) fours[i / 2].b = i;
    else out[i] = fours[i / 2].a + fours[i / 2].c * fours[i / 2].d;
    if (i % 3) *flag = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] += halves[35 - l];
}
