#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    uchar4 a = as_uchar4(in[0]), b = as_uchar4(in[1]);
    uint c = in[2];
    uint d = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    out[0] = d + c;
    out[1] = d;
}
