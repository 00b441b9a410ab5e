#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global float *in, global float *out)
{
    out[0] = 0.0f - in[0];
}
