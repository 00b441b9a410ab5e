/* Runs one kernel, and compares its buffers with what they should hold.
 *
 *     cc host.c -o host -lOpenCL
 *     ./host           builds the source below
 *     ./host FILE      takes a device binary in its place
 *
 * It uses the first GPU, or else any device. The exit status is 0 if the results are right, 1 if they
 * are wrong, and 2 if a call fails.
 */
#define _POSIX_C_SOURCE 200112L
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct argument {
    const char *name;
    enum { END, VALUE, BUFFER, LOCAL } kind;
    size_t size;
    /* Without a mask, every bit of the expected bytes counts. */
    const unsigned char *input, *expected, *mask;
    cl_mem buffer;
};

static const char *source =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#line 1\n"
    "kernel void k(global uint *in, global uint *out)\n"
    "{\n"
    "    ushort2 a = vload2(0, (global ushort *)in + 51);\n"
    "    uint8 b = vload8(0, in + 20);\n"
    "    out[8] = as_uint(a);\n"
    "    vstore8(b, 0, out);\n"
    "}\n";
static const char *kernel_name = "k";
static const char *options = "-cl-fp32-correctly-rounded-divide-sqrt", *portable_options = "-cl-fp32-correctly-rounded-divide-sqrt";
static const char *environment[] = {NULL};
static const cl_uint dimensions = 1;
static const size_t global_size[] = {1, 1, 1}, local_size[] = {1, 1, 1};

static const unsigned char input0[128] = {
    0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, 0x0e, 0x0f,
    0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d, 0x1e, 0x1f,
    0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x27, 0x28, 0x29, 0x2a, 0x2b, 0x2c, 0x2d, 0x2e, 0x2f,
    0x30, 0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38, 0x39, 0x3a, 0x3b, 0x3c, 0x3d, 0x3e, 0x3f,
    0x40, 0x41, 0x42, 0x43, 0x44, 0x45, 0x46, 0x47, 0x48, 0x49, 0x4a, 0x4b, 0x4c, 0x4d, 0x4e, 0x4f,
    0x50, 0x51, 0x52, 0x53, 0x54, 0x55, 0x56, 0x57, 0x58, 0x59, 0x5a, 0x5b, 0x5c, 0x5d, 0x5e, 0x5f,
    0x60, 0x61, 0x62, 0x63, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0x6a, 0x6b, 0x6c, 0x6d, 0x6e, 0x6f,
    0x70, 0x71, 0x72, 0x73, 0x74, 0x75, 0x76, 0x77, 0x78, 0x79, 0x7a, 0x7b, 0x7c, 0x7d, 0x7e, 0x7f,
};
static const unsigned char input1[36] = {0};
static const unsigned char expected1[36] = {
    0x50, 0x51, 0x52, 0x53, 0x54, 0x55, 0x56, 0x57, 0x58, 0x59, 0x5a, 0x5b, 0x5c, 0x5d, 0x5e, 0x5f,
    0x60, 0x61, 0x62, 0x63, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0x6a, 0x6b, 0x6c, 0x6d, 0x6e, 0x6f,
    0x66, 0x67, 0x68, 0x69,
};

static struct argument arguments[] = {
    {.name = "in", .kind = BUFFER, .size = 128, .input = input0, .expected = input0},
    {.name = "out", .kind = BUFFER, .size = 36, .input = input1, .expected = expected1},
    {.kind = END},
};

static cl_int error;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "cannot %s: error %d\n", what, status);
        exit(2);
    }
}

static cl_device_id find_device(void)
{
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[16];
    cl_device_id device;
    cl_uint count;
    check(clGetPlatformIDs(16, platforms, &count), "find a platform");
    for (int type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < 16; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    check(CL_DEVICE_NOT_FOUND, "find a device");
    return NULL;
}

static cl_program build(cl_context context, cl_device_id device, const char *path)
{
    static unsigned char binary[1 << 24];
    static char log[1 << 16];
    cl_program program;
    if (path) {
        const unsigned char *bytes = binary;
        FILE *file = fopen(path, "rb");
        size_t size = file ? fread(binary, 1, sizeof binary, file) : 0;
        program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &error);
    } else {
        program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    }
    check(error, "load the program");
    error = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (error && strcmp(options, portable_options)) {
        printf("This driver does not build it with the options %s\n", options);
        error = clBuildProgram(program, 1, &device, portable_options, NULL, NULL);
    }
    if (error && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
        fputs(log, stderr);
    check(error, "build the program");
    return program;
}

static size_t count_wrong(cl_command_queue queue, const struct argument *a)
{
    unsigned char *actual = malloc(a->size);
    size_t wrong = 0;
    check(clEnqueueReadBuffer(queue, a->buffer, CL_TRUE, 0, a->size, actual, 0, NULL, NULL), "read a buffer");
    for (size_t i = 0; i < a->size; i++)
        if ((actual[i] ^ a->expected[i]) & (a->mask ? a->mask[i] : 0xff) && wrong++ < 16)
            printf("byte %zu of %s is 0x%02x, not 0x%02x\n", i, a->name, actual[i], a->expected[i]);
    free(actual);
    return wrong;
}

int main(int argc, char **argv)
{
    char name[256] = "";
    size_t wrong = 0;
    for (const char **variable = environment; *variable; variable += 2)
        setenv(variable[0], variable[1], 1);
    cl_device_id device = find_device();
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    printf("On %s:\n", name);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "make a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
    check(error, "make a queue");
    cl_kernel kernel = clCreateKernel(build(context, device, argc > 1 ? argv[1] : NULL), kernel_name, &error);
    check(error, "find the kernel");

    for (struct argument *a = arguments; a->kind != END; a++) {
        if (a->kind == BUFFER && a->size) {
            a->buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, a->size, (void *)a->input, &error);
            check(error, "make a buffer");
        }
        error = a->kind == BUFFER ? clSetKernelArg(kernel, a - arguments, sizeof a->buffer, &a->buffer)
                                  : clSetKernelArg(kernel, a - arguments, a->size, a->input);
        check(error, "set an argument");
    }
    check(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global_size, local_size, 0, NULL, NULL), "launch");
    check(clFinish(queue), "finish");
    for (struct argument *a = arguments; a->kind != END; a++)
        if (a->buffer)
            wrong += count_wrong(queue, a);
    printf("%zu wrong bytes\n", wrong);
    return wrong != 0;
}
