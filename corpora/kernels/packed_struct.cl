// Members that are not aligned.
#include "common.h"

typedef struct __attribute__((packed)) { uchar tag; uint word; ulong wide; } Packed;

KERNEL
{
    BEGIN;
    Packed p = ((global const Packed *)in)[ID];
    p.word += p.tag;
    ADD(p.word); ADD64(p.wide); ADD(((global const Packed *)in)[ID + 1].word);
    END;
}
