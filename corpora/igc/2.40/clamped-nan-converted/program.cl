#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global float *in, global char *out)
{
    out[0] = (char)fmin(fmax(in[0], -128.0f), 127.0f);
}
