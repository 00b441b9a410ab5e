// Peak arithmetic, in the shape of clpeak's compute tests: two values feed each other through
// multiply-adds, so that nothing can be folded away and every instruction repeats a source.
//
// Build with -DT=<scalar type>, -DWIDTH=<vector width>, -DSTEPS=<multiply-adds for each work-item>
// and -DMAD=<function>.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define operators(a, b, c) ((a) * (b) + (c))

#define TWICE(steps) steps steps
#define PAIR u = MAD(v, u, v); v = MAD(u, v, u);

#define PASTE(a, b) a##b
#define VECTOR(type, width) PASTE(type, width)

#define SUM(v) (v)
#define SUM2(v) ((v).lo + (v).hi)
#define SUM4(v) SUM2((v).lo + (v).hi)
#define SUM8(v) SUM4((v).lo + (v).hi)
#define SUM16(v) SUM8((v).lo + (v).hi)

// The components start out different, or one of them would stand for all.
#define RAMP(first) first
#define RAMP2(first) first, first + 1
#define RAMP4(first) RAMP2(first), RAMP2(first + 2)
#define RAMP8(first) RAMP4(first), RAMP4(first + 4)
#define RAMP16(first) RAMP8(first), RAMP8(first + 8)

#if WIDTH == 1
#define WIDE(name) name
#else
#define WIDE(name) VECTOR(name, WIDTH)
#endif

kernel void compute(global T *out, int seed)
{
    WIDE(T) u = (WIDE(T))(WIDE(RAMP)(0)) + (T)seed;
    WIDE(T) v = (WIDE(T))((T)get_local_id(0));
    for (int i = 0; i < STEPS / 16 / WIDTH; i++) {
        TWICE(TWICE(TWICE(PAIR)))
    }
    out[get_global_id(0)] = WIDE(SUM)(v);
}
