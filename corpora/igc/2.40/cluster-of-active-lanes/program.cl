#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
__attribute__((intel_reqd_sub_group_size(16)))
#else // PoCL and Oclgrind have no sub-groups. Work-items 1 and 2 are each alone in their pair.
#define sub_group_clustered_reduce_mul(x, size) (x)
#endif
kernel void k(global ulong *in, global ulong *out)
{
    uint i = get_global_id(0);
    if (i > 0)
        out[i] = sub_group_clustered_reduce_mul(in[i], 2);
}
