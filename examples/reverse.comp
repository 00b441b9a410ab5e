// Reverses each group's part of a buffer through shared memory, and adds a number.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint source[]; };
layout(binding = 1) writeonly buffer Out { uint result[]; };
layout(push_constant) uniform Constants { uint addend; };
shared uint tile[64];

void main()
{
    tile[gl_LocalInvocationID.x] = source[gl_GlobalInvocationID.x];
    barrier();
    result[gl_GlobalInvocationID.x] = tile[63 - gl_LocalInvocationID.x] + addend;
}
