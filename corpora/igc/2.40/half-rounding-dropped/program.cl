#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALF(x) (half)(x)
#else // PoCL and Oclgrind have no half arithmetic.
float HALF(float x) { ushort h; vstore_half_rte(x, 0, (half *)&h); return vload_half(0, (half *)&h); }
#endif
kernel void k(global float *in, global float *out)
{
    out[0] = HALF(HALF(in[0]) + HALF(in[1]));
}
