#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    uint x = in[0];
    out[0] = x + 5;
    out[1] = x == 0xffffffff;
}
