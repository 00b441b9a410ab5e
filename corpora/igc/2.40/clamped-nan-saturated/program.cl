#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global float *in, global float *out)
{
    out[0] = fmax(fmin(in[0], 1.0f), 0.0f);
}
