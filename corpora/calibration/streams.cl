// Each work-item moves 16 floats, in the shape of OpenCL-Benchmark's memory tests. Either
// neighbouring work-items touch neighbouring floats, or each has a cache line to itself.
#define EACH 16u

#define STREAM(name, position)                          \
    kernel void write_##name(global float *floats)      \
    {                                                   \
        uint item = get_global_id(0);                   \
        for (uint k = 0; k < EACH; k++)                 \
            floats[position] = as_float(item);          \
    }                                                   \
    kernel void read_##name(global float *floats)       \
    {                                                   \
        uint item = get_global_id(0);                   \
        float total = 0;                                \
        for (uint k = 0; k < EACH; k++)                 \
            total += floats[position];                  \
        floats[item] = total;                           \
    }

STREAM(coalesced, k * (uint)get_global_size(0) + item)
STREAM(strided, item * EACH + k)
