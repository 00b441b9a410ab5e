#pragma OPENCL FP_CONTRACT OFF
#line 1
#ifdef cl_intel_required_subgroup_size
#define SIZE __attribute__((intel_reqd_sub_group_size(16)))
#else // PoCL and Oclgrind have no sub-groups.
#define SIZE
#define intel_sub_group_block_read_uc(p) (p)[get_local_id(0)]
#endif
SIZE kernel void k(global uchar *in, global uchar *out, uint n)
{
    uint i = get_global_id(0);
    uchar a = in[i * 7 & 127], b = ~a, c = intel_sub_group_block_read_uc(in + (n & 60));
    out[4 * i] = c; out[4 * i + 1] = a; out[4 * i + 2] = b; out[4 * i + 3] = a;
}
