// Each term is an identity whose value is one, so the last bits of a function do not show in the count.
kernel void transcendentals(uint steps, global uint *sum)
{
    uint id = get_global_id(0);
    float x = 0.5f + id * (1.0f / 16384), ones = 0;
    for (uint i = 0; i < steps; i++, x += 0.03125f) {
        float s = native_sin(x), c = native_cos(x), r = rsqrt(x);
        ones += s * s + c * c;
        ones += exp(log(x)) * r * r;
        ones += native_powr(x, 1.5f) * native_exp2(-1.5f * native_log2(x));
    }
    atomic_add(&sum[id & 255u], convert_uint_rte(ones) * id);
}
