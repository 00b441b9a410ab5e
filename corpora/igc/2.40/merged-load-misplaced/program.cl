#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    ushort2 a = vload2(0, (global ushort *)in + 51);
    uint8 b = vload8(0, in + 20);
    out[8] = as_uint(a);
    vstore8(b, 0, out);
}
