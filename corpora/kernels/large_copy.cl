// A struct too large to copy without a loop.
#include "common.h"

typedef struct { uint words[200]; } Big;

KERNEL
{
    BEGIN;
    Big big = *(global const Big *)(in + (ID & 31));
    big.words[W(0) % 200] = 0;
    for (uint i = 0; i < 200; i += 7)
        ADD(big.words[i]);
    END;
}
