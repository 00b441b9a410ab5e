// Peak read bandwidth, in the shape of clpeak's test: each work-item adds up 16 vectors, which lie
// either a work-group apart or a whole launch apart.
#define LOADS 16

#define SUM(v) (v)
#define SUM2(v) ((v).lo + (v).hi)
#define SUM4(v) SUM2((v).lo + (v).hi)
#define SUM8(v) SUM4((v).lo + (v).hi)
#define SUM16(v) SUM8((v).lo + (v).hi)

#define READ(name, suffix, first, stride)                               \
    kernel void name(global const float##suffix *in, global float *out) \
    {                                                                   \
        float##suffix total = 0;                                        \
        int at = first;                                                 \
        __attribute__((opencl_unroll_hint))                             \
        for (int i = 0; i < LOADS; i++, at += stride)                   \
            total += in[at];                                            \
        out[get_global_id(0)] = SUM##suffix(total);                     \
    }

#define BANDWIDTH(width, suffix)                                                              \
    READ(by_group##width, suffix, get_group_id(0) * get_local_size(0) * LOADS + get_local_id(0), \
         get_local_size(0))                                                                   \
    READ(by_launch##width, suffix, get_global_id(0), get_global_size(0))

BANDWIDTH(1, )
BANDWIDTH(2, 2)
BANDWIDTH(4, 4)
BANDWIDTH(8, 8)
BANDWIDTH(16, 16)
