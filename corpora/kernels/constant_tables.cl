// Program-scope tables, strings and array initialisers.
#include "common.h"

constant ushort primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant char text[] = "genlab";
constant struct { char tag; float2 pair; } entries[] = {{-1, {1.5f, 2.5f}}, {9, {-3.0f, 0.25f}}};

KERNEL
{
    BEGIN;
    uint start[5] = {3, 1, 4, 1, 5};
    start[ID % 5] += 10;
    constant ushort *row = ID & 1 ? primes : primes + 3;
    ADD(row[W(0) % 5]); ADD(text[ID % 6]); ADD(start[W(1) % 5]);
    ADD(entries[ID & 1].tag); ADDF(entries[ID >> 1 & 1].pair.y);
    END;
}
