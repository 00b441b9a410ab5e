// A recursive filter in half precision. Where there is no such type, a float is rounded after each step.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half real;
#define ROUND(x) (x)
#else
typedef float real;
static float rounded(float x)
{
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return vload_half(0, (half *)&bits);
}
#define ROUND(x) rounded(x)
#endif
#pragma OPENCL FP_CONTRACT OFF

kernel void halves(global const uchar *in, uint taps, global uint *sum)
{
    uint id = get_global_id(0);
    real level = 0, peak = 0;
    for (uint i = 0; i < taps; i++) {
        real sample = in[id + i];
        // The first product is exact, so a fused one gives the same.
        level = ROUND(fma(sample, (real)0.125f, ROUND(level * (real)0.875f)));
        peak = fmax(ROUND(peak - (real)0.25f), level);
    }
    atomic_add(&sum[id & 255u], as_uint((float)level) * 31u + as_uint((float)peak));
}
