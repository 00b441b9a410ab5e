// Conditions with effects, and more live booleans than there are flags.
#include "common.h"

KERNEL
{
    BEGIN;
    uint n = 0;
    bool a = W(0) & 1, b = W(1) > W(2), c = W(3) & 4, d = (int)W(4) < 0, e = ID > 9, f = in[0] & 16;
    if (a && (n++, b) || (n += 2, c) && !(n += 4, d)) n += 8;
    for (uint i = 0; i < 3; i++) {
        if (a) ADD(1); if (b) ADD(2); if (c != d) ADD(3); if (e ? f : a) ADD(4);
        bool t = a; a = d; d = e; e = t;
    }
    ADD(n);
    END;
}
