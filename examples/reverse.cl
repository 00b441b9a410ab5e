// Reverses each group's part of a buffer through local memory, and adds a number.
kernel void reverse(global const uint *in, global uint *out, uint addend)
{
    local uint tile[64];
    tile[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[63 - get_local_id(0)] + addend;
}
