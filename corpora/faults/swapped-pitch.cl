// The row pitch is the height.
kernel void swapped_pitch(global float *image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    image[y * height + x] = x + y; // fault: out-of-bounds
}
