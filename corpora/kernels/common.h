// Every kernel here takes 256 words of noise and writes four words of results for each work-item.
#pragma clang diagnostic ignored "-Wparentheses"
#define KERNEL kernel void test(global const uint *in, global uint4 *out)
#define ID ((uint)get_global_id(0))

// Input number n of this work-item. One in four is near the edge of some integer type.
static uint word(global const uint *in, uint n)
{
    uint x = in[(ID * 37u + n * 11u) & 255u] * 0x9e3779b1u;
    x ^= x >> 15;
    uint edge = ((1u << ((x >> 4 & 24u) | 7u)) << (x >> 9 & 1u)) - (x >> 10 & 1u);
    return (x & 3u) == 0 ? (x & 4u ? edge : -edge) : x;
}
#define W(n) word(in, n)
#define L(n) upsample(W(n), W(n + 100))
// A float with a fraction, of any magnitude up to 2^23.
#define F(n) ((float)((int)W(n) >> 8) / (float)(1 << (W(n + 50) & 15)))
#define D(n) ((double)((long)L(n) >> 12) / (double)(1 << (W(n + 50) & 27)))

// Results are folded into a checksum.
#define BEGIN uint4 sum = 0
#define ADD(value) (sum = (uint4)(sum.yzw, (sum.x ^ sum.w >> 7) * 0x01000193u + (uint)(value)))
#define ADD64(x) do { ulong wide = (x); ADD(wide); ADD(wide >> 32); } while (0)
#define ADD4(v) do { uint4 four = (v); ADD(four.x); ADD(four.y); ADD(four.z); ADD(four.w); } while (0)
// Which NaN an operation gives is not specified.
#define ADDF(x) do { float f32 = (x); ADD(isnan(f32) ? 1u : as_uint(f32)); } while (0)
#define ADDD(x) do { double f64 = (x); ADD64(isnan(f64) ? 1ul : as_ulong(f64)); } while (0)
#define END out[ID] = sum
