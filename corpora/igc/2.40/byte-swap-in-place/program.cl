#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    uint x = in[get_global_id(0)];
    for (uint i = 0; i < in[1]; i++) {
        out[i] = x;
        x = x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
    }
}
