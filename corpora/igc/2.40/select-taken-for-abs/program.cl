#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global float *in, global float *out)
{
    float x = in[0];
    out[0] = x > 0 ? -x : x;
}
