// Calls with structs by value, results through pointers, and early returns.
#include "common.h"

typedef struct { uint a, b; } Pair;

__attribute__((noinline)) static Pair advance(Pair p, uint *count)
{
    if (p.a & 1) {
        p.a = p.a * 3 + p.b;
        return p;
    }
    ++*count;
    return (Pair){p.b, p.a >> 1};
}

KERNEL
{
    BEGIN;
    Pair p = {W(0), W(1)};
    uint count = 0;
    for (uint i = 0; i < 4; i++) {
        Pair q = advance(p, &count);
        ADD(p.a); ADD(q.b);
        p = advance(q, &count);
    }
    ADD(count);
    END;
}
