// Arithmetic, shifts, division and comparison on 8-bit integers.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        uchar a = W(i), b = W(i + 7);
        char x = a | 1, y = b ? b : 3;
        ADD((uchar)(a + b)); ADD((uchar)(a - b)); ADD((uchar)(a * (uint)b)); ADD((uchar)(~a & b | a ^ 5));
        ADD((uchar)(a << (b & 7))); ADD(a >> (b & 7)); ADD(x >> (b & 7));
        ADD(a / (uchar)y); ADD(a % (uchar)y); ADD(x / y); ADD(x % y); ADD(a / 10); ADD(x % 8);
        ADD((a < b) + 2 * (x < y) + 4 * (a >= (uchar)-3) + 8 * (x > -3));
    }
    END;
}
