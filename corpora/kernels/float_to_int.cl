// Floats to integers, with each rounding and with saturation.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint i = 0; i < 6; i++) {
        float x = F(i);
        ADD(convert_int(x)); ADD(convert_int_rte(x)); ADD(convert_int_rtp(x)); ADD(convert_int_rtn(x));
        ADD(convert_char_sat(x)); ADD(convert_ushort_sat_rte(x)); ADD(convert_uint_sat(x * 4096.0f));
        ADD(convert_int_sat(x * 4096.0f)); ADD64(convert_long(x * 65536.0f)); ADD64(convert_long_rte(D(i)));
    }
    END;
}
