// A state machine of gotos, entered at any of its states.
#include "common.h"

KERNEL
{
    BEGIN;
    uint x = W(0), fuel = 12;
    if (x & 1) goto second;
    if (x & 2) goto third;
first: ADD(x); x = x * 5 + 1; if (x & 8) goto third;
second: x ^= x >> 3; if (fuel && fuel-- && (x & 4)) goto first;
third: ADD(x); x += 7; if (fuel && fuel--) { if (x & 2) goto first; goto second; }
    END;
}
