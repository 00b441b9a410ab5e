// Nested structs with padding, copied and indexed.
#include "common.h"

typedef struct { uchar tag; ulong value; } Inner;
typedef struct { Inner inner; short parts[3]; float weight; } Outer;

KERNEL
{
    BEGIN;
    Outer a = {{W(0), L(1)}, {W(2), W(3), W(4)}, F(5)}, list[3] = {a, a, a};
    list[ID % 3].inner.tag ^= 0x55;
    list[1].parts[ID % 3] = 7;
    a = list[W(6) % 3];
    ADD(a.inner.tag); ADD64(a.inner.value); ADD(a.parts[0] + a.parts[1] * 3 + a.parts[2]); ADDF(a.weight);
    END;
}
