// Arithmetic, shifts, division and comparison on 64-bit integers.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        ulong a = L(i), b = L(i + 7);
        long x = a | 1, y = b ? b : 3;
        ADD64((ulong)(a + b)); ADD64((ulong)(a - b)); ADD64((ulong)(a * (ulong)b)); ADD64((ulong)(~a & b | a ^ 5));
        ADD64((ulong)(a << (b & 63))); ADD64(a >> (b & 63)); ADD64(x >> (b & 63));
        ADD64(a / (ulong)y); ADD64(a % (ulong)y); ADD64(x / y); ADD64(x % y); ADD64(a / 10); ADD64(x % 8);
        ADD((a < b) + 2 * (x < y) + 4 * (a >= (ulong)-3) + 8 * (x > -3));
    }
    END;
}
