// The repair of ../swapped-pitch.cl.
kernel void swapped_pitch(global float *image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    image[y * width + x] = x + y;
}
