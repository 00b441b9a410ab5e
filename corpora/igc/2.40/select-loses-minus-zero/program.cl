#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global float *in, global float *out)
{
    float a = in[0], b = in[1], c = in[2];
    out[0] = a > b ? c : -0.0f;
}
