// Saturating conversions between integers of every width and sign.
#include "common.h"

#define FROM(T)                                                                                 \
    ADD(convert_char_sat((T)x)); ADD(convert_uchar_sat((T)x)); ADD(convert_short_sat((T)x));    \
    ADD(convert_ushort_sat((T)x)); ADD(convert_int_sat((T)x)); ADD(convert_uint_sat((T)x));     \
    ADD64(convert_long_sat((T)x)); ADD64(convert_ulong_sat((T)x))

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 4; i++) {
        long x = (long)L(i) >> (W(i + 9) & 63);
        FROM(char); FROM(uchar); FROM(short); FROM(ushort); FROM(int); FROM(uint); FROM(long); FROM(ulong);
    }
    END;
}
