// Devices: tgllp dg2 bmg
__attribute__((intel_reqd_sub_group_size(32))) kernel void spills(global float16 *data, int rounds) {
    size_t i = get_global_id(0);
    float16 v[6];
#pragma unroll
    for (int j = 0; j < 6; j++) v[j] = data[6 * i + j];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int j = 0; j < 6; j++) v[j] = v[j] * v[(j + 1) % 6].sfedcba9876543210 + v[(j + 3) % 6];
#pragma unroll
    for (int j = 0; j < 6; j++) data[6 * i + j] = v[j];
}
