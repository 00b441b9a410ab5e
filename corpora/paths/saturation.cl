// Mixes and brightens pixels, with every sum and conversion clamped.
#pragma OPENCL FP_CONTRACT OFF

kernel void saturation(global const uchar4 *in, uint layers, global uint *sum)
{
    uint id = get_global_id(0), h = id;
    uchar4 mixed = 0;
    short level = 0;
    for (uint i = 0; i < layers; i++) {
        uchar4 pixel = in[id + i];
        mixed = sub_sat(add_sat(rhadd(mixed, pixel), pixel >> 2), (uchar4)24);
        float light = clamp(convert_float(mixed.x) * 0.0078125f - 0.25f, 0.0f, 1.0f);
        level = add_sat(level, convert_short_sat((pixel.y - 120) * 400));
        h = h * 31u + convert_uchar_sat_rte(light * 300.0f) + as_uint(mixed) + level;
    }
    atomic_add(&sum[id & 255u], h ^ (h >> 15));
}
