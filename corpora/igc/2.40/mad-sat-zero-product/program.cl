#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global long *in, global long *out)
{
    out[0] = mad_sat(in[0], in[1], in[2]);
}
