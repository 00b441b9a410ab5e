// One field is never set. The padding before it is no fault.
typedef struct { char tag; int count; float3 position; } Particle;

kernel void unset_field(global Particle *out) {
    local Particle staged[16];
    int l = get_local_id(0);
    staged[l].tag = l;
    staged[l].position = (float3)(l, 0, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = staged[15 - l]; // fault: uninitialized
}
