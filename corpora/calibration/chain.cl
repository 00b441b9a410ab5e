// One chain of multiply-adds in each work-item, in the shape of OpenCL-Benchmark's compute tests.
// The loop is left for the compiler to unroll.
//
// Build with -DT=<type>, -DSTEPS=<multiply-adds for each work-item> and -DMAD=<function>.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define operators(a, b, c) ((a) * (b) + (c))

// Four products of bytes, which the compiler makes one `dp4a` where there is one.
int bytes(int a, int b, int c)
{
    char4 p = as_char4(a), q = as_char4(b);
    return c + p.s0 * q.s0 + p.s1 * q.s1 + p.s2 * q.s2 + p.s3 * q.s3;
}

// The high half of a `short2` starts at zero, as it does there, and the compiler leaves it out.
#define START_half2(a, b) (half2)((float)(a), (float)(b))
#define START_short2(a, b) as_short2((uint)(a))
#define START_float(a, b) (a)
#define START_double(a, b) (a)
#define START_int(a, b) (a)
#define START_long(a, b) (a)
#define PASTE(a, b) a##b
#define START(type) PASTE(START_, type)

kernel void chain(global uint *out)
{
    size_t item = get_global_id(0), lane = get_local_id(0);
    T u = START(T)(item, lane);
    union { T all; uint low; } v = { START(T)(lane, item) };
    for (uint step = 0; step < STEPS; step += 2) {
        u = MAD(v.all, u, v.all);
        v.all = MAD(u, v.all, u);
    }
    out[item] = v.low;
}
