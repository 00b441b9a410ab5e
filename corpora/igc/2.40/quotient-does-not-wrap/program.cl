#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    uint x = in[0], d = in[1];
    out[0] = x / d;
    out[1] = x % d;
    out[2] = (x + 1) / d;
    out[3] = (x + 1) % d;
}
