#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
__attribute__((intel_reqd_sub_group_size(16)))
#else // PoCL and Oclgrind have no sub-groups. The work-group is one.
#define get_sub_group_local_id() get_local_id(0)
#define sub_group_shuffle(x, j) (barrier(CLK_LOCAL_MEM_FENCE), t[i] = x, barrier(CLK_LOCAL_MEM_FENCE), t[j])
#endif
kernel void k(global uint *in, global uint *out)
{
    local uint t[16];
    uint i = get_sub_group_local_id(), x = in[i];
    out[i] = sub_group_shuffle(x, i << (i < in[16]));
}
