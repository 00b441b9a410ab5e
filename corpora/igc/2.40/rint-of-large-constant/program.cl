#pragma OPENCL FP_CONTRACT OFF
#line 1
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global double *out)
{
    out[0] = rint(1e30);
}
