#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
typedef ulong4 __attribute__((may_alias, aligned(8))) any_ulong4;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, uint stride)
{
    uint v1;
    uint v2;
    uint v3;
    uint v4;
    uint v5;
    uint v6;
    uint v7;
    uint v8;
    uint v9 = (uint)get_global_id(0);
    bool v10 = v9 == 0u;
    uint v11 = (uint)get_global_id(2);
    uint v12 = 1u + v9;
    uint v13 = v12 * 0x9e3779b1u;
    ulong v14 = (ulong)(v12 * stride);
    ulong v15 = (ulong)(v12 * 20u);
    ulong4 v16 = GLOBAL(ulong4, in, 0);
    uint v17 = GLOBAL(uint, in, v15);
    bool v18 = v12 == 0u;
    if (as_int(v17) < as_int(1u)) {
        bool v19 = (v13 & 0x80000000u) == 0u;
        if (v19) {
            v6 = 0u;
        } else {
            v1 = v9;
            v2 = v11;
            v3 = 0u;
            b2:;
            if (v18) {
                v4 = v2;
                b3:;
                if (v10) {
                    v4 = 0u;
                    goto b3;
                } else {
                    v5 = v4;
                }
            } else {
                v5 = v1;
            }
            if (v3 < 1u) {
                v6 = v5;
            } else {
                v8 = v5;
                goto b10;
            }
        }
        if (!v18) {
            v7 = v6;
            b6:;
            if (v19) {
                return;
            }
            if (!v18) {
                v1 = v7;
                v2 = v13;
                v3 = 1u;
                goto b2;
            }
        }
        v7 = 0u;
        goto b6;
    } else {
        v8 = 0u;
    }
    b10:;
    GLOBAL(ulong, out, v14) = v15;
    GLOBAL(uint, out, v14) = v17;
    GLOBAL(uint2, out, v14 + 68ul) = (uint2)(0u);
    GLOBAL(ulong4, out, v14 + 80ul) = v16;
    GLOBAL(uint, out, v14 + 116ul) = v8;
    GLOBAL(uint, out, v14 + 120ul) = v11;
}
