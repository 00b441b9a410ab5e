// Arithmetic, shifts, division and comparison on 16-bit integers.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        ushort a = W(i), b = W(i + 7);
        short x = a | 1, y = b ? b : 3;
        ADD((ushort)(a + b)); ADD((ushort)(a - b)); ADD((ushort)(a * (uint)b)); ADD((ushort)(~a & b | a ^ 5));
        ADD((ushort)(a << (b & 15))); ADD(a >> (b & 15)); ADD(x >> (b & 15));
        ADD(a / (ushort)y); ADD(a % (ushort)y); ADD(x / y); ADD(x % y); ADD(a / 10); ADD(x % 8);
        ADD((a < b) + 2 * (x < y) + 4 * (a >= (ushort)-3) + 8 * (x > -3));
    }
    END;
}
