// Break, continue, goto and return from nested loops.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 5; i++) {
        for (uint j = 0; j <= (ID & 3); j++) {
            uint x = W(i * 4 + j) >> 8 & 31;
            if (x < 4) continue;
            if (x < 8) break;
            if (x < 12) goto next;
            if (x == 12) goto done;
            if (x == 13) { END; return; }
            ADD(x);
        }
        ADD(i);
next:;
    }
    ADD(99);
done:
    END;
}
