// The most that one kind of instruction can do: independent chains, whose sources cannot conflict.
//
// Build with -DT=<type> and -DSTEP=<function>, or for matrices with -DLANES, -DT, -DLEFT and -DPRODUCT.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TIMES(count) __attribute__((opencl_unroll_hint)) for (int k = 0; k < count; k++)
#define ROUNDS __attribute__((opencl_unroll_hint(1))) for (int round = 0; round < rounds; round++)

#if defined(STEP)

#define add_and_xor(a, b, c) (((a) + (c)) ^ (b))

// The compiler makes this one `dp4a`.
int bytes(int a, int b, int c)
{
    char4 p = as_char4(a), q = as_char4(b);
    return c + p.s0 * q.s0 + p.s1 * q.s1 + p.s2 * q.s2 + p.s3 * q.s3;
}

// 192 steps a round.
kernel void peak(global T *out, int rounds)
{
    int lane = get_local_id(0);
    T factor = rounds >> 10, term = rounds >> 11, a = lane, b = lane + 1, c = lane + 2, d = lane + 3;
    ROUNDS TIMES(48) {
        a = STEP(a, factor, term);
        b = STEP(b, factor, term);
        c = STEP(c, factor, term);
        d = STEP(d, factor, term);
    }
    out[get_global_id(0)] = a + b + c + d;
}

#elif defined(PRODUCT)

// 32 products of eight rows a round.
__attribute__((intel_reqd_sub_group_size(LANES)))
kernel void peak(global T *out, int rounds)
{
    int item = get_global_id(0);
    LEFT left = (LEFT)(item & 1);
    int8 right = item & 2, other = item & 4;
    T a = item, b = item + 1;
    ROUNDS TIMES(16) {
        a = PRODUCT(left, right, a);
        b = PRODUCT(left, other, b);
    }
    out[item] = a + b;
}

#else

// 16 loads of 16 bytes from local memory a round, by work-groups of 64.
kernel void peak(global float4 *out, int rounds)
{
    local float4 table[128];
    int lane = get_local_id(0);
    table[lane] = table[lane + 64] = lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 total = 0;
    ROUNDS TIMES(16) total += table[lane + 2 * k + (round & 31)];
    out[get_global_id(0)] = total;
}

#endif
