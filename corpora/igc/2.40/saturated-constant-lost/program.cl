#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global int *out)
{
    out[0] = convert_int_sat(3e9f);
}
