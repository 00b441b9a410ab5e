#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
#define SIZE __attribute__((intel_reqd_sub_group_size(16)))
#else // PoCL and Oclgrind have no sub-groups. Only one work-item votes.
#define SIZE
#define sub_group_ballot(vote) (uint4)(vote << get_local_id(0), 0, 0, 0)
#endif
__attribute__((noinline)) void vote(global uint *out) { *out = sub_group_ballot(1).x; }

SIZE kernel void k(global uint *in, global uint *out)
{
    if (in[get_global_id(0)])
        vote(out);
}
