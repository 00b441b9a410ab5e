// Each kernel does one thing with a feature of the later devices, and again with plain arithmetic.
// A work-item leaves the number of its comparisons, or 0 if any failed.
#define ID ((uint)get_global_id(0))
#define LANE ((uint)get_sub_group_local_id())
#define BEGIN uint compared = 0, failed = 0
#define SAME(a, b) (compared++, failed |= (a) != (b))
#define END out[ID] = failed ? 0 : compared

uint noise(uint x) {
    x = (x + 1) * 2654435761u;
    return x ^ x >> 15;
}
