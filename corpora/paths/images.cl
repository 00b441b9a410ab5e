// Halves an image in each direction. The weights are exact, and so is the rounding of what is written.
kernel void images(read_only image2d_t in, write_only image2d_t out, global uint *sum)
{
    const sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 mean = read_imagef(in, linear, convert_float2(2 * at + 1));
    float4 corner = read_imagef(in, nearest, 2 * at - 1);
    write_imagef(out, at, corner);
    uint4 levels = convert_uint4_rte(mean * 1020.0f + corner * 255.0f);
    atomic_add(&sum[at.x & 255], levels.x + 3u * levels.y + 5u * levels.z + 7u * levels.w);
}
