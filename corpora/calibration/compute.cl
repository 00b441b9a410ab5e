// Peak arithmetic, in the shape of clpeak's compute tests: two values feed each other through
// multiply-adds, so that nothing can be folded away and every instruction repeats a source.
//
// Build with -DT=<scalar type>, -DSTEPS=<multiply-adds for each work-item> and -DMAD=<function>.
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
#define RAMP 0
#define RAMP2 0, 1
#define RAMP4 RAMP2, 2, 3
#define RAMP8 RAMP4, 4, 5, 6, 7
#define RAMP16 RAMP8, 8, 9, 10, 11, 12, 13, 14, 15

#define COMPUTE(width, suffix)                                  \
    kernel void compute##width(global T *out, int seed)         \
    {                                                           \
        typedef VECTOR(T, suffix) V;                            \
        V u = (V)(RAMP##suffix) + (T)seed;                      \
        V v = (V)((T)get_local_id(0));                          \
        for (int i = 0; i < STEPS / 16 / width; i++) {          \
            TWICE(TWICE(TWICE(PAIR)))                           \
        }                                                       \
        out[get_global_id(0)] = SUM##suffix(v);                 \
    }

COMPUTE(1, )
COMPUTE(2, 2)
COMPUTE(4, 4)
COMPUTE(8, 8)
COMPUTE(16, 16)
