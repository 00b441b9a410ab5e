#pragma OPENCL FP_CONTRACT OFF
#line 1
kernel void k(global uint *in, global uint *out)
{
    size_t i = get_global_id(0);
    out[i] = rotate(-in[i], in[2]);
}
