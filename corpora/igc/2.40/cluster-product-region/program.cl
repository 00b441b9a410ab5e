#pragma OPENCL FP_CONTRACT OFF
#line 1
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out)
{
    uint i = get_global_id(0);
    out[i] = sub_group_clustered_reduce_mul(out[i], 8);
}
