#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global ushort *in, global int *out)
{
    out[0] = (short)mul_hi(in[0], in[1]);
}
