#pragma OPENCL FP_CONTRACT OFF
#line 1
typedef struct { global uchar *out; uchar c; } pair;
__attribute__((noinline)) void f(pair p)
{
    *p.out = (p.c & 5) == 1;
}
kernel void k(global uchar *in, global uchar *out)
{
    f((pair){out, in[0]});
}
