#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
#define SIZE __attribute__((intel_reqd_sub_group_size(16)))
#else // PoCL and Oclgrind have no sub-groups. The lanes of one trip have the same count.
#define SIZE
#define sub_group_non_uniform_broadcast(x, lane) (x)
#endif
SIZE kernel void k(global uint *out)
{
    uint trip = 0, seen;
    do seen = sub_group_non_uniform_broadcast(trip, 1); while (trip++ < get_global_id(0));
    out[get_global_id(0)] = seen;
}
