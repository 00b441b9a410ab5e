// Switches with fall-through, shared arms, and a continue.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 8; i++) {
        switch ((int)W(i) >> 29) {
        case -4: ADD(1);
        case -1: ADD(2); break;
        case 0: case 3: continue;
        case 1: if (i & 1) break;
        default: ADD(i);
        }
        switch (L(i) & 0x100000001ul) { case 0x100000000ul: ADD(3); break; case 1: ADD(4); }
    }
    END;
}
