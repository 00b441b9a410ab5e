// Stirs a small private array, which Intel's compiler keeps in registers and reaches through a0.
kernel void indirect(uint rounds, global uint *sum)
{
    uint id = get_global_id(0), h = id * 0x9e3779b1u, state[8];
    for (uint i = 0; i < 8; i++)
        state[i] = h + i * i;
    for (uint i = 0; i < rounds; i++) {
        h = h * 33u + state[h >> 29];
        state[i & 7u] = h ^ state[(h >> 13) & 7u];
    }
    atomic_add(&sum[id & 255u], h ^ (h >> 15));
}
