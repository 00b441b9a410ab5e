#pragma OPENCL FP_CONTRACT OFF
#line 1
constant uint table[6] = {1, 2, 3, 4, 5, 6};

kernel void k(global uint *in, global uint *out)
{
    uint sum = 0;
    for (uint i = 0; i < in[0]; i++)
        sum += ((constant uchar *)table)[i];
    out[0] = sum;
}
