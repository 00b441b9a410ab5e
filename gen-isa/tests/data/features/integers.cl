// Devices: tgllp dg2 bmg
kernel void dots(global int *out, global char4 *a, global uchar4 *b) {
    size_t i = get_global_id(0);
    out[i] = dot_acc_sat(a[i], b[i], dot(a[i], a[i + 1])) + dot(b[i], b[i + 1]);
}

kernel void bits(global uint *a, global ushort *b, global ulong *c) {
    size_t i = get_global_id(0);
    a[i] = rotate(a[i], a[i + 1]) + bitselect(a[i + 2], a[i + 3], a[i + 4]) + mul_hi(a[i], a[i + 5]);
    b[i] = rotate(b[i], (ushort)(16 - b[i + 1])) + rhadd(b[i], b[i + 2]) + ctz(b[i + 3]);
    c[i] = rotate(c[i], c[i + 1]) / c[i + 2] + add_sat(c[i], c[i + 3]);
}

kernel void lanes(global int *a, global char *b, global long *c, global float *d) {
    size_t i = get_global_id(0);
    if (sub_group_any(a[i] > 3) && !sub_group_all(b[i] > 0))
        a[i] = sub_group_scan_inclusive_add(a[i]) + intel_sub_group_shuffle_down(a[i], a[i + 1], a[0]);
    b[i] = sub_group_shuffle(b[i], a[i]) + sub_group_reduce_max(b[i]);
    c[i] = sub_group_shuffle_xor(c[i], 1) + sub_group_scan_exclusive_min(c[i]);
    d[i] = sub_group_reduce_add(d[i]) + sub_group_shuffle(d[i], a[i]) + sub_group_ballot(d[i] > 0).x;
}
