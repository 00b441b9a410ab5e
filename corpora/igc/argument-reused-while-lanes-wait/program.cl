#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;
typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;
typedef ulong8 __attribute__((may_alias, aligned(8))) any_ulong8;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *counters, uint stride)
{
    uint v1;
    uint v2;
    ulong v3;
    uint v4;
    uint v5;
    uint v6;
    uint v7;
    uint v8;
    uint v9 = (uint)get_global_id(0);
    uint v10 = v9 * 0x9e3779b1u;
    uint v11 = v9 * stride;
    ulong v12 = (ulong)v11;
    ulong v13 = v12;
    ulong8 v14 = GLOBAL(ulong8, out, v13);
    ulong v15 = GLOBAL(ulong, out, v13);
    uint v16 = GLOBAL(uint, out, v13);
    if (v9 == 0u) {
        v7 = 0u;
        v8 = 0u;
        goto b4;
    } else {
        v1 = v16;
        v2 = 0u;
        b1:;
        b2:;
        uint2 v17 = GLOBAL(uint2, (ulong)in + (ulong)((v1 * 8u) & 127u), 0);
        GLOBAL(uint2, out, v13) = v17;
        if (0u < v2) {
            goto b2;
        } else {
            v3 = v12;
            v4 = 0u;
            v5 = stride;
            v6 = v9;
        }
    }
    b3:;
    uint v18 = v5 + 1u;
    if (v5 < 3u) {
        v7 = v18;
        v8 = v6;
    } else {
        goto b5;
    }
    b4:;
    if (v10 != 0u) {
        v3 = 0ul;
        v4 = v8;
        v5 = v7;
        v6 = v16;
        goto b3;
    } else {
        v1 = 0u;
        v2 = v11;
        goto b1;
    }
    b5:;
    ulong v19 = (ulong)as_int(v4) / v15;
    if (v10 != 0u) {
        GLOBAL(ulong, out, v13) = v19;
        GLOBAL(ulong8, (ulong)out + v13, 0) = v14;
        GLOBAL(ulong, counters, 0) = v3;
        return;
    }
}
