// The repair of ../stride-skips-end.cl.
kernel void stride_skips_end(global const uint *in, global uint *out) {
    uint end = in[get_global_id(0)], hash = 1;
    for (uint k = 0; k < end; k += 2) hash = hash * 31 + k;
    out[get_global_id(0)] = hash;
}
