// Arithmetic, shifts, division and comparison on 32-bit integers.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        uint a = W(i), b = W(i + 7);
        int x = a | 1, y = b ? b : 3;
        ADD((uint)(a + b)); ADD((uint)(a - b)); ADD((uint)(a * (uint)b)); ADD((uint)(~a & b | a ^ 5));
        ADD((uint)(a << (b & 31))); ADD(a >> (b & 31)); ADD(x >> (b & 31));
        ADD(a / (uint)y); ADD(a % (uint)y); ADD(x / y); ADD(x % y); ADD(a / 10); ADD(x % 8);
        ADD((a < b) + 2 * (x < y) + 4 * (a >= (uint)-3) + 8 * (x > -3));
    }
    END;
}
