// An insertion sort in private memory.
#include "common.h"

KERNEL
{
    BEGIN;
    ushort a[12];
    for (int i = 0; i < 12; i++) {
        int j = i;
        ushort x = W(i);
        for (; j > 0 && a[j - 1] > x; j--)
            a[j] = a[j - 1];
        a[j] = x;
    }
    for (int i = 0; i < 12; i++)
        ADD(a[i]);
    END;
}
