#pragma OPENCL FP_CONTRACT OFF
#line 1
constant uint table[4] = {0x11223344, 0x11223344, 0x11223344, 0x55667788};

kernel void k(global uint *in, global uint *out)
{
    out[0] = ((constant uchar *)table)[in[0]];
}
