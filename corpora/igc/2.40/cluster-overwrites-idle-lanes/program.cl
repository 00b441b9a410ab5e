#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
__attribute__((intel_reqd_sub_group_size(16)))
#else // PoCL and Oclgrind have no sub-groups. Every work-item gives the same x.
#define sub_group_clustered_reduce_max(x, size) (x)
#endif
kernel void k(global uint *in, global uint *out)
{
    uint i = get_global_id(0), x = in[i];
    if (x > 100)
        x = sub_group_clustered_reduce_max(7u, 8);
    out[i] = x;
}
