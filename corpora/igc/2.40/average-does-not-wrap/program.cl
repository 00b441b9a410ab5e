#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    out[0] = (int)(in[0] + in[1] + 1) >> 1;
}
