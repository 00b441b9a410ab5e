#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global char4 *in, global int *out)
{
    char4 a = in[0], b = in[1];
    out[0] = a.x * b.y + a.y * b.x + a.z * b.w + a.w * b.z;
}
