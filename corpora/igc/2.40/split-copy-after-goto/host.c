/* Runs one kernel, and compares its buffers with what they should hold.
 *
 *     cc host.c -o host -lOpenCL
 *     ./host           builds the source below
 *     ./host FILE      takes a device binary in its place
 *
 * It uses the first GPU, or else any device. The exit status is 0 if the results are right, 1 if they
 * are wrong, and 2 if a call fails.
 */
#define _POSIX_C_SOURCE 200112L
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct argument {
    const char *name;
    enum { END, VALUE, BUFFER, LOCAL } kind;
    size_t size;
    /* Without a mask, every bit of the expected bytes counts. */
    const unsigned char *input, *expected, *mask;
    cl_mem buffer;
};

static const char *source =
    "// Build with -cl-std=CL2.0 -cl-uniform-work-group-size.\n"
    "#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)\n"
    "#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.\n"
    "#endif\n"
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "#if defined(cl_khr_fp16) && !(defined(__SPIR__) && !defined(cl_intel_required_subgroup_size))\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define FROM_HALF(bits) as_half((ushort)(bits))\n"
    "#define TO_HALF(mode, x) as_ushort(convert_half_##mode(x))\n"
    "#else // A half is held as its bits. Without half arithmetic it is computed in double, then rounded.\n"
    "#define FROM_HALF(bits) ir_widen(bits)\n"
    "#define TO_HALF(mode, x) ir_narrow((double)(x), ir_##mode)\n"
    "enum { ir_rte, ir_rtz, ir_rtp, ir_rtn };\n"
    "double ir_widen(ushort bits)\n"
    "{\n"
    "    ulong exponent = bits >> 10 & 31, fraction = bits & 1023;\n"
    "    double x = exponent == 0 ? fraction * 0x1p-24\n"
    "        : as_double((exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);\n"
    "    return bits >> 15 ? -x : x;\n"
    "}\n"
    "ushort ir_narrow(double x, int mode)\n"
    "{\n"
    "    uint sign = as_ulong(x) >> 48 & 0x8000, exponent = as_ulong(x) >> 52 & 2047;\n"
    "    if (exponent == 2047)\n"
    "        return x != x ? 0x7e00 : sign | 0x7c00;\n"
    "    bool away = mode == (sign ? ir_rtn : ir_rtp);\n"
    "    if (exponent > 1038)\n"
    "        return sign | (away || mode == ir_rte ? 0x7c00 : 0x7bff);\n"
    "    ulong binade = exponent < 1009 ? 0 : exponent - 1009;\n"
    "    double units = fabs(x) * as_double((1047 - binade) << 52);\n"
    "    units = mode == ir_rte ? rint(units) : away ? ceil(units) : floor(units);\n"
    "    return sign | ((binade << 10) + (uint)units);\n"
    "}\n"
    "#endif\n"
    "#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)\n"
    "#define SATURATE(type, x) convert_##type##_sat((x) == (x) ? (x) : 0) // Oclgrind's do not give 0 for a NaN.\n"
    "#else\n"
    "#define SATURATE(type, x) convert_##type##_sat(x)\n"
    "#endif\n"
    "typedef generic char *ir_generic;\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
    "#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed\n"
    "#define DOT(name, a, b, x, y) dot_4x8packed_##name(x, y)\n"
    "#define DOT_SAT(name, a, b, x, y, sum) dot_acc_sat_4x8packed_##name(x, y, sum)\n"
    "#else\n"
    "int ir_sum(int4 x) { return x.s0 + x.s1 + x.s2 + x.s3; }\n"
    "#define DOT(name, a, b, x, y) ir_sum(convert_int4(as_##a##4(x)) * convert_int4(as_##b##4(y)))\n"
    "#define DOT_SAT(name, a, b, x, y, sum) add_sat((__typeof__(sum))DOT(name, a, b, x, y), sum)\n"
    "#endif\n"
    "typedef struct { uchar s[3]; } ir_uchar3;\n"
    "typedef struct { uint s[3]; } ir_uint3;\n"
    "typedef struct { ushort s[3]; } ir_ushort3;\n"
    "typedef struct { float m0; float m1; uint m2; uint m3; } ir_struct_float_float_uint_uint;\n"
    "typedef struct { float m0; uint m1; uint4 m2; } ir_struct_float_uint_uint4;\n"
    "typedef struct { float2 m0; uint4 m1; } ir_struct_float2_uint4;\n"
    "typedef struct { global uchar * m0; global uchar * m1; uint m2; uint m3; } ir_struct_global_uchar_pointer_global_uchar_pointer_uint_uint;\n"
    "typedef struct { uint m0; float m1; } ir_struct_uint_float;\n"
    "typedef struct { ulong m0; ulong m1; uint m2; } ir_struct_ulong_ulong_uint;\n"
    "typedef struct { ulong m0; ulong2 m1; ulong m2; uint m3; } ir_struct_ulong_ulong2_ulong_uint;\n"
    "typedef struct { ulong m0; ushort m1; uint m2; uint m3; } ir_struct_ulong_ushort_uint_uint;\n"
    "typedef struct { ushort2 m0; float4 m1; } ir_struct_ushort2_float4;\n"
    "typedef float __attribute__((may_alias, aligned(4))) any_float;\n"
    "typedef float2 __attribute__((may_alias, aligned(4))) any_float2;\n"
    "typedef float4 __attribute__((may_alias, aligned(4))) any_float4;\n"
    "typedef uchar __attribute__((may_alias, aligned(1))) any_uchar;\n"
    "typedef uchar2 __attribute__((may_alias, aligned(1))) any_uchar2;\n"
    "typedef uchar8 __attribute__((may_alias, aligned(1))) any_uchar8;\n"
    "typedef uint __attribute__((may_alias, aligned(4))) any_uint;\n"
    "typedef uint16 __attribute__((may_alias, aligned(4))) any_uint16;\n"
    "typedef uint2 __attribute__((may_alias, aligned(4))) any_uint2;\n"
    "typedef uint4 __attribute__((may_alias, aligned(4))) any_uint4;\n"
    "typedef ulong __attribute__((may_alias, aligned(8))) any_ulong;\n"
    "typedef ulong16 __attribute__((may_alias, aligned(8))) any_ulong16;\n"
    "typedef ulong2 __attribute__((may_alias, aligned(8))) any_ulong2;\n"
    "typedef ulong4 __attribute__((may_alias, aligned(8))) any_ulong4;\n"
    "typedef ushort __attribute__((may_alias, aligned(2))) any_ushort;\n"
    "typedef ushort16 __attribute__((may_alias, aligned(2))) any_ushort16;\n"
    "typedef ushort2 __attribute__((may_alias, aligned(2))) any_ushort2;\n"
    "typedef ushort4 __attribute__((may_alias, aligned(2))) any_ushort4;\n"
    "#define CONSTANT(type, base, bytes) (*(constant any_##type *)((constant char *)(base) + (bytes)))\n"
    "#define GLOBAL(type, base, bytes) (*(global any_##type *)((global char *)(base) + (bytes)))\n"
    "#define LOCAL(type, base, bytes) (*(local any_##type *)((local char *)(base) + (bytes)))\n"
    "#define PRIVATE(type, base, bytes) (*(private any_##type *)((private char *)(base) + (bytes)))\n"
    "float ir_fmin_float(float x, float y) {\n"
    "    if (x != x || y != y) return x != x ? y : x;\n"
    "    return x == y ? as_float(as_uint(x) | as_uint(y)) : fmin(x, y);\n"
    "}\n"
    "\n"
    "__attribute__((noinline)) void ir_k11_function0(global uchar *p0, global uchar *p1, ulong p2, uint p3, uint p4) {\n"
    "    uint array0[4] __attribute__((aligned(16))) = {0};\n"
    "    uint v2, v3, v5, v6, v7, v8, v9;\n"
    "    ulong v1, v4, v10;\n"
    "    PRIVATE(uint4, array0, 0) = GLOBAL(uint4, p0, (ulong)as_int((p3 * 4u) & 127u));\n"
    "    bool v11 = (p2 & 8ul) != 0ul;\n"
    "    bool v12 = !v11;\n"
    "    if (v12) {\n"
    "        v4 = p2; v5 = 0u; v6 = p3;\n"
    "    } else {\n"
    "        v1 = p2; v2 = 0u; v3 = p3;\n"
    "        b1:;\n"
    "        if (v3 >= p4) { v9 = v3; v10 = v1; goto b9; }\n"
    "        uint v13 = v2 + 1u;\n"
    "        if (!v12 & (v2 < 3u)) { v4 = v1; v5 = v13; v6 = v3; goto b3; }\n"
    "        v9 = v3; v10 = v1; goto b9;\n"
    "    }\n"
    "    b3:;\n"
    "    if (v11) {\n"
    "        uint2 v14 = GLOBAL(uint2, p0, (ulong)as_int((v6 * 52u) & 127u));\n"
    "        uint v15 = v14.s0;\n"
    "        v9 = v15; v10 = v4; goto b9;\n"
    "    }\n"
    "    if ((p4 & 0x100000u) == 0u) {\n"
    "        v1 = v4; v2 = v5; v3 = v6; goto b1;\n"
    "    } else {\n"
    "        v7 = v5;\n"
    "    }\n"
    "    b6:;\n"
    "    GLOBAL(uint, p1, 16ul) = p4 >> v6;\n"
    "    uint v16 = v7 + 1u;\n"
    "    if ((v12 & v11) & (v7 < 3u)) { v7 = v16; goto b6; } else { v8 = v16; }\n"
    "    b7:;\n"
    "    uint v17 = v8 + 1u;\n"
    "    if ((v11 ? v11 : (v4 < v4)) & (v8 < 3u)) {\n"
    "        v8 = v17; goto b7;\n"
    "    } else {\n"
    "        v1 = v4; v2 = v17; v3 = p4; goto b1;\n"
    "    }\n"
    "    b9:;\n"
    "    GLOBAL(ulong, p1, 24ul) = v10;\n"
    "    GLOBAL(uint, (ulong)p1 + 32ul, 0) = v9;\n"
    "}\n"
    "__attribute__((intel_reqd_sub_group_size(32)))\n"
    "kernel void k11(global uint *in, global uint *out, global uint *common, uint stride, uint n, ulong4 x) {\n"
    "    uint array0[4] __attribute__((aligned(16))) = {0};\n"
    "    uchar2 v1;\n"
    "    uint v3;\n"
    "    ulong v2;\n"
    "    uint v4 = (uint)get_global_id(0);\n"
    "    uint v5 = (v4 ^ n) * 0x9e3779b1u;\n"
    "    ulong v6 = (ulong)as_int((v4 * stride) & 0xffffffu);\n"
    "    PRIVATE(uint4, array0, 0) = GLOBAL(uint4, in, (ulong)as_int((v4 * 44u) & 127u));\n"
    "    uint2 v7 = GLOBAL(uint2, in, (ulong)as_int((v4 * 12u) & 127u)) & (uint2)(2u);\n"
    "    uchar2 v8 = (uchar2)((uchar)(v7.s0 != 0u), (uchar)(v7.s1 != 0u));\n"
    "    uint4 v9 = GLOBAL(uint4, in, (ulong)as_int((v4 * 60u) & 127u));\n"
    "    uint v10 = GLOBAL(uint, in, (ulong)as_int((v4 * 44u) & 127u));\n"
    "    ulong16 v11 = GLOBAL(ulong16, in, (ulong)as_int((v4 * 40u) & 127u)) - (ulong16)(0x2000000000000ul);\n"
    "    ulong v12 = (ulong)as_int(v5 & 120u);\n"
    "    ulong v13 = (((v5 & 8u) != 0u) ? 0 : 64ul) + (ulong)as_int((v4 * 104u) & 127u);\n"
    "    ulong v14 = GLOBAL(ulong, in, v13);\n"
    "    v1 = v8; v2 = v14; v3 = 0u;\n"
    "    b1:;\n"
    "    uint v15 = v3 + 1u;\n"
    "    ulong v16 = GLOBAL(ulong, in, v12 + ((ulong)as_int(v3) * 8ul)) << (v14 - v14);\n"
    "    ulong v17 = v2 % ((v16 == 0ul) ? 3ul : v16);\n"
    "    uchar2 v18 = v1; v18.s1 = (v14 & 1ul) != 0ul;\n"
    "    if (v3 < 6u) { v1 = v18; v2 = v17; v3 = v15; goto b1; }\n"
    "    GLOBAL(ulong, out, v6 + 16ul) = v17;\n"
    "    ir_k11_function0((global uchar *)((ulong)in), (global uchar *)((ulong)out + (v6 + 32ul)), v14, 0x80000000u, v5 + 0xec3e74f6u);\n"
    "    GLOBAL(uint2, ((ulong)out + v6) + 80ul, 0) = (uint2)((uint)(-v18.s0), (uint)(-v18.s1));\n"
    "    GLOBAL(uint4, out, v6 + 88ul) = v9;\n"
    "    GLOBAL(uint, out, v6 + 104ul) = v10;\n"
    "    GLOBAL(ulong16, out, v6 + 112ul) = v11;\n"
    "}\n"
    "\n"
    "kernel void k23(global uint *in, global uint *out, global uint *common, uint stride, uint n, uint x) {\n"
    "    uint v1, v2;\n"
    "    uint v3 = (uint)get_global_id(0);\n"
    "    uint v4 = (v3 ^ n) * 0x9e3779b1u;\n"
    "    ulong v5 = (ulong)((v3 * stride) & 0xffffffu);\n"
    "    uint v6 = in[26];\n"
    "    uint v7 = in[0];\n"
    "    ulong v8 = atom_xor(&GLOBAL(ulong, out, v5 + (ulong)(v3 & 8u)), 0x966cb47c5d4f9f4cul);\n"
    "    GLOBAL(ulong, out, v5 + 16ul) = v8;\n"
    "    if ((v4 & 0x800000u) == 0u) { v1 = v7; } else { uint v9 = v7 + v6; v1 = v9; }\n"
    "    if ((v4 & 0x40000000u) != 0u) {\n"
    "        v2 = v6;\n"
    "    } else {\n"
    "        uint v10 = v6 + min(v6, (uint)get_local_size(0));\n"
    "        v2 = v10;\n"
    "    }\n"
    "    bool v11 = (v3 & 2u) != 0u;\n"
    "    if (v11 ? v11 : 1) {\n"
    "        common[31] = *(global uint *)((global char *)in + (ulong)(n & 124u));\n"
    "    }\n"
    "    GLOBAL(uint, out, v5 + 24ul) = v2;\n"
    "    GLOBAL(uint, out, v5 + 28ul) = v1;\n"
    "}\n"
    "\n"
    "constant uchar ir_k26_table0[256] __attribute__((aligned(16))) = {\n"
    "    138, 43, 225, 173, 143, 135, 148, 183, 239, 62, 162, 28, 171, 81, 12, 221,\n"
    "    195, 191, 209, 249, 54, 138, 242, 113, 5, 175, 111, 69, 48, 49, 72, 116,\n"
    "    182, 14, 124, 255, 152, 71, 11, 230, 214, 219, 247, 40, 111, 203, 62, 198,\n"
    "    100, 23, 224, 191, 180, 190, 223, 21, 96, 193, 57, 197, 104, 32, 238, 210,\n"
    "    203, 218, 255, 58, 138, 240, 108, 254, 165, 98, 53, 29, 27, 47, 89, 152,\n"
    "    237, 88, 217, 111, 27, 221, 180, 161, 164, 189, 235, 47, 137, 248, 126, 25,\n"
    "    201, 144, 108, 94, 102, 131, 182, 255, 93, 210, 92, 251, 177, 124, 93, 84,\n"
    "    96, 130, 186, 7, 107, 228, 114, 23, 209, 161, 135, 130, 147, 186, 247, 73,\n"
    "    177, 47, 194, 107, 42, 255, 233, 233, 255, 43, 108, 195, 48, 178, 74, 248,\n"
    "    188, 149, 132, 137, 164, 212, 26, 118, 231, 111, 11, 190, 135, 101, 88, 98,\n"
    "    129, 182, 1, 98, 216, 100, 5, 189, 138, 109, 101, 116, 152, 209, 33, 134,\n"
    "    1, 146, 56, 244, 198, 174, 171, 190, 231, 37, 121, 227, 99, 248, 164, 100,\n"
    "    59, 39, 41, 65, 111, 178, 11, 121, 254, 152, 72, 13, 233, 218, 225, 253,\n"
    "    47, 119, 213, 72, 209, 112, 37, 239, 207, 197, 209, 242, 41, 117, 216, 80,\n"
    "    222, 129, 59, 10, 239, 233, 249, 31, 91, 172, 20, 144, 35, 203, 137, 93,\n"
    "    71, 70, 91, 134, 198, 28, 136, 10, 161, 78, 17, 233, 216, 220, 245, 37,\n"
    "};\n"
    "\n"
    "constant uchar ir_k28_table0[256] __attribute__((aligned(16))) = {\n"
    "    1, 6, 15, 27, 43, 62, 85, 111, 140, 173, 210, 250, 37, 84, 135, 189,\n"
    "    246, 51, 115, 183, 254, 73, 151, 233, 62, 151, 243, 82, 182, 28, 134, 244,\n"
    "    101, 217, 81, 205, 75, 206, 84, 221, 106, 250, 142, 37, 192, 94, 0, 165,\n"
    "    78, 250, 169, 92, 19, 205, 138, 75, 16, 216, 163, 114, 68, 26, 243, 208,\n"
    "    177, 148, 123, 102, 84, 70, 59, 52, 48, 47, 50, 57, 67, 80, 97, 118,\n"
    "    142, 169, 200, 234, 16, 57, 102, 150, 202, 1, 60, 122, 187, 1, 73, 149,\n"
    "    229, 56, 142, 232, 70, 166, 11, 115, 222, 77, 191, 53, 174, 43, 171, 47,\n"
    "    182, 65, 207, 96, 245, 142, 42, 201, 108, 19, 189, 106, 27, 207, 135, 66,\n"
    "    1, 196, 137, 82, 31, 239, 195, 154, 117, 83, 52, 25, 2, 238, 221, 208,\n"
    "    199, 193, 190, 191, 195, 203, 214, 229, 247, 13, 38, 67, 99, 134, 174, 216,\n"
    "    6, 56, 109, 165, 225, 33, 99, 170, 244, 65, 146, 230, 62, 153, 248, 90,\n"
    "    192, 41, 150, 6, 121, 240, 107, 233, 106, 239, 120, 4, 147, 38, 188, 86,\n"
    "    244, 148, 57, 224, 140, 58, 236, 162, 91, 24, 216, 155, 98, 45, 251, 204,\n"
    "    161, 122, 86, 53, 24, 254, 232, 213, 198, 186, 178, 173, 172, 174, 180, 189,\n"
    "    201, 217, 237, 4, 30, 60, 94, 131, 171, 215, 6, 57, 111, 169, 230, 39,\n"
    "    107, 179, 254, 77, 159, 244, 77, 170, 10, 109, 212, 63, 173, 30, 147, 11,\n"
    "};\n";
static const char *kernel_name = "k11";
static const char *options = "-cl-std=CL2.0 -cl-uniform-work-group-size -cl-intel-256-GRF-per-thread", *portable_options = "-cl-std=CL2.0";
static const char *environment[] = {"IGC_VISAOptions", "-forcespills", NULL};
static const cl_uint dimensions = 1;
static const size_t global_size[] = {2, 1, 1}, local_size[] = {2, 1, 1};

static const unsigned char input0[256] = {
    0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x8a, 0x34, 0x03, 0x7e, 0x05, 0x00, 0x00, 0x00,
    0x0a, 0xc3, 0xd9, 0x6e, 0xf2, 0x5c, 0xc0, 0xbc, 0x00, 0x00, 0x00, 0x20, 0x00, 0x00, 0x00, 0x00,
    0x0f, 0x00, 0x00, 0x00, 0x3c, 0x3c, 0x3c, 0x3c, 0x19, 0xdd, 0x5e, 0xeb, 0x5d, 0xfa, 0x23, 0xec,
    0x3b, 0xc3, 0x0b, 0x8c, 0x3c, 0x3c, 0x3c, 0x3c, 0xfa, 0xf2, 0xa8, 0x20, 0x01, 0x06, 0x74, 0x68,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0xb6, 0x30, 0x75, 0x97, 0x78, 0xf6, 0x65, 0x96, 0xa0, 0x37, 0x70, 0x7c, 0x19, 0x25, 0xbe, 0xae,
    0x83, 0xdc, 0x05, 0xea, 0xca, 0xa0, 0x7a, 0x52, 0x22, 0x89, 0x0a, 0x76, 0xd5, 0xbc, 0x40, 0x14,
    0x00, 0x04, 0x3c, 0x3c, 0x3c, 0x3c, 0x3c, 0x3c, 0x9d, 0xd8, 0xe8, 0x2e, 0x19, 0x3c, 0x33, 0xcd,
    0x04, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0xeb, 0x60, 0xd8, 0x8d, 0xf3, 0x82, 0x9a, 0x0f,
    0xc5, 0x74, 0xbc, 0x6c, 0xcb, 0x9b, 0xc2, 0x4b, 0x01, 0x00, 0x8b, 0x9c, 0x3d, 0xf4, 0x99, 0x9e,
    0x5b, 0x72, 0xdf, 0x39, 0x49, 0xcf, 0x8e, 0xce, 0x55, 0xf4, 0x7a, 0xd0, 0x34, 0x08, 0x79, 0x86,
    0xf9, 0x66, 0xbe, 0xd4, 0xfe, 0xff, 0x3c, 0x3c, 0x6a, 0x3c, 0x5b, 0x91, 0x14, 0x73, 0x7a, 0x4f,
    0x4c, 0x5c, 0xe4, 0x06, 0x50, 0xc8, 0xa5, 0xab, 0x63, 0x54, 0x0e, 0xd9, 0x08, 0x00, 0x00, 0x00,
    0xe2, 0x03, 0x6f, 0xa1, 0xc4, 0x61, 0x73, 0x70, 0x71, 0xd7, 0x3c, 0x3c, 0x9b, 0x0f, 0x1d, 0x81,
    0xe5, 0x21, 0x3c, 0x3c, 0x3c, 0x3c, 0x3c, 0x3c, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x20, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x6a, 0x66, 0x85, 0xc3, 0x3c, 0x3c, 0x3c, 0x3c,
};
static const unsigned char input1[480] = {
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
};
static const unsigned char expected1[480] = {
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0x17, 0xa6, 0x30, 0x31, 0xa5, 0xa5, 0xa5, 0xa5, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00,
    0x17, 0xa6, 0x30, 0x31, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x8a, 0x34, 0x03, 0x7e, 0x05, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0xa5, 0xa5, 0xa5, 0xa5,
    0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0xfe, 0xff, 0x8a, 0x34, 0x03, 0x7e, 0x05, 0x00, 0xfe, 0xff,
    0x0a, 0xc3, 0xd9, 0x6e, 0xf2, 0x5c, 0xbe, 0xbc, 0x00, 0x00, 0x00, 0x20, 0x00, 0x00, 0xfe, 0xff,
    0x0f, 0x00, 0x00, 0x00, 0x3c, 0x3c, 0x3a, 0x3c, 0x19, 0xdd, 0x5e, 0xeb, 0x5d, 0xfa, 0x21, 0xec,
    0x3b, 0xc3, 0x0b, 0x8c, 0x3c, 0x3c, 0x3a, 0x3c, 0xfa, 0xf2, 0xa8, 0x20, 0x01, 0x06, 0x72, 0x68,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0xfe, 0xff, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0xfe, 0xff,
    0xb6, 0x30, 0x75, 0x97, 0x78, 0xf6, 0x63, 0x96, 0xa0, 0x37, 0x70, 0x7c, 0x19, 0x25, 0xbc, 0xae,
    0x83, 0xdc, 0x05, 0xea, 0xca, 0xa0, 0x78, 0x52, 0x22, 0x89, 0x0a, 0x76, 0xd5, 0xbc, 0x3e, 0x14,
    0x00, 0x04, 0x3c, 0x3c, 0x3c, 0x3c, 0x3a, 0x3c, 0x9d, 0xd8, 0xe8, 0x2e, 0x19, 0x3c, 0x31, 0xcd,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0x66, 0x2c, 0xf9, 0x92, 0xa5, 0xa5, 0xa5, 0xa5, 0x55, 0xf4, 0x7a, 0xd0, 0x34, 0x08, 0x79, 0x86,
    0x66, 0x2c, 0xf9, 0x92, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5,
    0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff, 0xff, 0x01, 0x06, 0x74, 0x68, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x01, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x5d, 0xfa, 0x23, 0xec, 0xa5, 0xa5, 0xa5, 0xa5,
    0x19, 0xdd, 0x5e, 0xeb, 0x5d, 0xfa, 0x21, 0xec, 0x3b, 0xc3, 0x0b, 0x8c, 0x3c, 0x3c, 0x3a, 0x3c,
    0xfa, 0xf2, 0xa8, 0x20, 0x01, 0x06, 0x72, 0x68, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0xfe, 0xff,
    0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0xfe, 0xff, 0xb6, 0x30, 0x75, 0x97, 0x78, 0xf6, 0x63, 0x96,
    0xa0, 0x37, 0x70, 0x7c, 0x19, 0x25, 0xbc, 0xae, 0x83, 0xdc, 0x05, 0xea, 0xca, 0xa0, 0x78, 0x52,
    0x22, 0x89, 0x0a, 0x76, 0xd5, 0xbc, 0x3e, 0x14, 0x00, 0x04, 0x3c, 0x3c, 0x3c, 0x3c, 0x3a, 0x3c,
    0x9d, 0xd8, 0xe8, 0x2e, 0x19, 0x3c, 0x31, 0xcd, 0x04, 0x00, 0x00, 0x00, 0x00, 0x00, 0xfe, 0xff,
    0xeb, 0x60, 0xd8, 0x8d, 0xf3, 0x82, 0x98, 0x0f, 0xc5, 0x74, 0xbc, 0x6c, 0xcb, 0x9b, 0xc0, 0x4b,
    0x01, 0x00, 0x8b, 0x9c, 0x3d, 0xf4, 0x97, 0x9e, 0x5b, 0x72, 0xdf, 0x39, 0x49, 0xcf, 0x8c, 0xce,
};
static const unsigned char input2[124] = {
    0x6e, 0x90, 0x3f, 0x87, 0x32, 0xf9, 0x9f, 0xeb, 0x0c, 0x00, 0x00, 0x00, 0x0e, 0xb9, 0x71, 0x07,
    0x06, 0x00, 0x00, 0x00, 0x03, 0x00, 0x00, 0x00, 0xdd, 0x9b, 0xd6, 0xcc, 0x0f, 0x00, 0x00, 0x00,
    0x94, 0xf3, 0x0b, 0x53, 0xe3, 0xea, 0x05, 0xd6, 0x4c, 0x03, 0xca, 0xa3, 0x2a, 0xdd, 0x21, 0x26,
    0xfe, 0xff, 0xff, 0xff, 0x2c, 0xdf, 0xcf, 0xaf, 0x98, 0xe2, 0xe9, 0xbc, 0xc2, 0xec, 0x21, 0xd8,
    0x34, 0x2d, 0xb0, 0x2b, 0xff, 0xff, 0xff, 0xff, 0x01, 0x00, 0x00, 0x00, 0x35, 0x8f, 0xdc, 0x1e,
    0x00, 0x00, 0x00, 0x80, 0xee, 0xc5, 0x60, 0xef, 0x01, 0x00, 0x00, 0x00, 0x47, 0x7a, 0x31, 0x98,
    0xb5, 0xee, 0xcb, 0xec, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x51, 0x07, 0xb9, 0xa2,
    0x00, 0x00, 0xb0, 0x41, 0x00, 0x00, 0x34, 0x42, 0x00, 0x00, 0x74, 0x42,
};
static const unsigned char input3[4] = {
    0xf0,
};
static const unsigned char input4[4] = {
    0x71, 0x9a, 0x91, 0xc2,
};
static const unsigned char input5[32] = {
    0x3b, 0xbd, 0xa9, 0x9c, 0x22, 0x33, 0x5d, 0x2d, 0xcf, 0x95, 0xe9, 0x08, 0xc1, 0xe6, 0xa1, 0xc9,
    0xeb, 0x80, 0x00, 0xec, 0x16, 0x28, 0x45, 0x3b, 0x19, 0xc8, 0xef, 0xcc, 0x96, 0x9d, 0x1d, 0x5e,
};

static struct argument arguments[] = {
    {.name = "in", .kind = BUFFER, .size = 256, .input = input0, .expected = input0},
    {.name = "out", .kind = BUFFER, .size = 480, .input = input1, .expected = expected1},
    {.name = "common", .kind = BUFFER, .size = 124, .input = input2, .expected = input2},
    {.name = "stride", .kind = VALUE, .size = 4, .input = input3},
    {.name = "n", .kind = VALUE, .size = 4, .input = input4},
    {.name = "x", .kind = VALUE, .size = 32, .input = input5},
    {.kind = END},
};

static cl_int error;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "cannot %s: error %d\n", what, status);
        exit(2);
    }
}

static cl_device_id find_device(void)
{
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[16];
    cl_device_id device;
    cl_uint count;
    check(clGetPlatformIDs(16, platforms, &count), "find a platform");
    for (int type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < 16; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    check(CL_DEVICE_NOT_FOUND, "find a device");
    return NULL;
}

static cl_program build(cl_context context, cl_device_id device, const char *path)
{
    static unsigned char binary[1 << 24];
    static char log[1 << 16];
    cl_program program;
    if (path) {
        const unsigned char *bytes = binary;
        FILE *file = fopen(path, "rb");
        size_t size = file ? fread(binary, 1, sizeof binary, file) : 0;
        program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &error);
    } else {
        program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    }
    check(error, "load the program");
    error = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (error && strcmp(options, portable_options)) {
        printf("This driver does not build it with the options %s\n", options);
        error = clBuildProgram(program, 1, &device, portable_options, NULL, NULL);
    }
    if (error && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
        fputs(log, stderr);
    check(error, "build the program");
    return program;
}

static size_t count_wrong(cl_command_queue queue, const struct argument *a)
{
    unsigned char *actual = malloc(a->size);
    size_t wrong = 0;
    check(clEnqueueReadBuffer(queue, a->buffer, CL_TRUE, 0, a->size, actual, 0, NULL, NULL), "read a buffer");
    for (size_t i = 0; i < a->size; i++)
        if ((actual[i] ^ a->expected[i]) & (a->mask ? a->mask[i] : 0xff) && wrong++ < 16)
            printf("byte %zu of %s is 0x%02x, not 0x%02x\n", i, a->name, actual[i], a->expected[i]);
    free(actual);
    return wrong;
}

int main(int argc, char **argv)
{
    char name[256] = "";
    size_t wrong = 0;
    for (const char **variable = environment; *variable; variable += 2)
        setenv(variable[0], variable[1], 1);
    cl_device_id device = find_device();
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    printf("On %s:\n", name);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "make a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
    check(error, "make a queue");
    cl_kernel kernel = clCreateKernel(build(context, device, argc > 1 ? argv[1] : NULL), kernel_name, &error);
    check(error, "find the kernel");

    for (struct argument *a = arguments; a->kind != END; a++) {
        if (a->kind == BUFFER && a->size) {
            a->buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, a->size, (void *)a->input, &error);
            check(error, "make a buffer");
        }
        error = a->kind == BUFFER ? clSetKernelArg(kernel, a - arguments, sizeof a->buffer, &a->buffer)
                                  : clSetKernelArg(kernel, a - arguments, a->size, a->input);
        check(error, "set an argument");
    }
    check(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global_size, local_size, 0, NULL, NULL), "launch");
    check(clFinish(queue), "finish");
    for (struct argument *a = arguments; a->kind != END; a++)
        if (a->buffer)
            wrong += count_wrong(queue, a);
    printf("%zu wrong bytes\n", wrong);
    return wrong != 0;
}
