#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)
#define OCLGRIND
#pragma clang optimize off // It cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored "-Weverything"
typedef uchar __attribute__((may_alias, aligned(1))) any_uchar;
typedef uchar4 __attribute__((may_alias, aligned(1))) any_uchar4;
typedef uint __attribute__((may_alias, aligned(4))) any_uint;
typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;
typedef uint8 __attribute__((may_alias, aligned(4))) any_uint8;
typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;
typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;
#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))

kernel void generated(global uint *in, global uint *out, global uint *counters, uint stride, uint n, uchar x)
{
    uint v1;
    uchar v2;
    uchar v3;
    uint8 v4;
    uint v5;
    uchar4 v6;
    uchar4 v7;
    uint v8;
    uint v9;
    uchar4 v10;
    uint4 v11;
    bool v12;
    uchar4 v13;
    uint4 v14;
    bool v15;
    uchar4 v16;
    uint4 v17;
    uint v18;
    bool v19;
    uchar4 v20;
    uint4 v21;
    uint v22 = (uint)get_global_id(1) * (uint)get_global_size(0);
    uint v23 = v22 + (uint)get_global_id(0);
    uint v24 = (v23 ^ n) * 0x9e3779b1u;
    ulong v25 = (ulong)(v23 * stride);
    uint4 v26 = GLOBAL(uint4, in, (ulong)((v23 * 28u) & 127u));
    uchar4 v27 = GLOBAL(uchar4, in, (ulong)((v23 * 1u) & 127u));
    uint v28 = GLOBAL(uint, (ulong)in + (ulong)((v23 * 60u) & 127u), 0);
    bool v29 = (v28 & 1u) != 0u;
    ushort2 v30 = GLOBAL(ushort2, in, (ulong)((v23 * 14u) & 127u));
    uint v31 = GLOBAL(uint, in, (ulong)((v23 * 20u) & 127u));
    uint v32 = GLOBAL(uint, in, (ulong)((v23 * 36u) & 127u));
    if ((v24 & 0x800u) != 0u) {
        if ((v24 & 0x4000u) != 0u) {
            v1 = v31;
        } else {
            uint v33 = v31 + v26.s0;
            v1 = v33;
        }
        uchar v34 = (uchar)(x ^ (uchar)1);
        uchar v35 = GLOBAL(uchar, in, 123ul);
        if ((uchar)(x & (uchar)2) != (uchar)0) {
            if ((v24 & 0x4000u) != 0u) {
                GLOBAL(uchar, out, v25 + 3ul) = (uchar)v1;
                v2 = x;
                v3 = v35;
                goto b7;
            }
            GLOBAL(uchar, out, v25 + 1ul) = (uchar)254;
            v2 = x;
            v3 = v35;
        } else {
            v2 = v35;
            v3 = v34;
        }
        b7:;
        GLOBAL(uchar, out, v25 + 16ul) = v3;
        GLOBAL(uchar, out, v25 + 17ul) = v2;
        v18 = v1;
        v19 = v29;
        v20 = v27;
        v21 = v26;
    } else {
        uchar v36 = (uchar)v23;
        bool v37 = (uchar)(v36 & (uchar)2) != (uchar)0;
        if (v37) {
            if ((v24 & 0x40000u) != 0u) {
                uint8 v38 = GLOBAL(uint8, in, (ulong)((v31 * 36u) & 127u));
                uint v39 = v24 & 124u;
                uint8 v40 = v38;
                v40.s0 = v39;
                if ((v24 & 256u) != 0u) {
                    v4 = v40;
                } else {
                    uint8 v41 = GLOBAL(uint8, in, (ulong)v39);
                    v4 = v41;
                }
                GLOBAL(uint8, ((ulong)out + v25) + 20ul, 0) = v4;
                if (v37) {
                    v5 = 0u;
                    v6 = v27;
                    b13:;
                    uint v42 = (v32 & 3u) | 0u;
                    v7 = v6;
                    v8 = 0u;
                    b14:;
                    uint v43 = v8 + 1u;
                    bool v44 = v8 < v42;
                    uchar4 v45 = clz(v7);
                    uchar4 v46 = v7 + v45;
                    if (v44) {
                        v7 = v46;
                        v8 = v43;
                        goto b14;
                    }
                    uint v47 = v5 + 1u;
                    if (((v24 & 0x40000000u) != 0u) & (v5 < 3u)) {
                        v5 = v47;
                        v6 = v46;
                        goto b13;
                    } else {
                        v9 = v47;
                    }
                    b18:;
                    uint4 v48 = (uint4)(0u);
                    v48.s0 = 14u;
                    uint4 v49 = v48;
                    v49.s1 = 0x80000001u;
                    uint4 v50 = v49;
                    v50.s2 = 0x80000001u;
                    uint4 v51 = v50;
                    v51.s3 = v23;
                    uint v52 = v9 + 1u;
                    bool v53 = ((uchar)(v36 & (uchar)4) != (uchar)0) & (v9 < 3u);
                    if (v53) {
                        v9 = v52;
                        goto b18;
                    } else {
                        v10 = v46;
                        v11 = v51;
                    }
                } else {
                    v10 = v27;
                    v11 = v26;
                }
                ushort v54 = GLOBAL(ushort, in, (ulong)((n * 22u) & 127u));
                bool v55 = as_short((ushort)v31) > as_short(v54);
                if (!(0 & v55)) {
                }
                bool v56 = v55 ^ (v55 | v55);
                v12 = v56;
                v13 = v10;
                v14 = v11;
            } else {
                uchar4 v57 = v27 + v27;
                v12 = v29;
                v13 = v57;
                v14 = v26;
            }
            v15 = v12;
            v16 = v13;
            v17 = v14;
        } else {
            uint4 v58 = convert_uint4(as_char4(v27));
            uint4 v59 = v58 * (uint4)(0x496507b1u);
            uint4 v60 = v59 ^ v59;
            uchar4 v61 = convert_uchar4(v60);
            v15 = v29;
            v16 = v61;
            v17 = v26;
        }
        v18 = v31;
        v19 = v15;
        v20 = v16;
        v21 = v17;
    }
    GLOBAL(uint4, out, v25 + 52ul) = v21;
    GLOBAL(uchar4, ((ulong)out + v25) + 68ul, 0) = v20;
    GLOBAL(uint, out, v25 + 72ul) = (uint)v19;
    GLOBAL(ushort2, out, v25 + 76ul) = v30;
    GLOBAL(uint, out, v25 + 80ul) = v18;
    GLOBAL(uint, ((ulong)out + v25) + 84ul, 0) = v32;
}
