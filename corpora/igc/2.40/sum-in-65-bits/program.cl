#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global ulong *out, uint n)
{
    ulong sum = 0;
    for (uint i = 0; i <= ((n & 3) | 1); i++)
        sum += i;
    *out = sum;
}
