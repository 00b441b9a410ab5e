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
    "#if defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)\n"
    "#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.\n"
    "#endif\n"
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "\n"
    "kernel void generated(global uint *in, global uint *out, uint n) {\n"
    "    float v1 = *(global float *)((global char *)in + (ulong)((n * 4u) & 127u));\n"
    "    *(global float *)out = v1 + ((v1 != v1) ? 1.0f : 0.0f);\n"
    "}\n";
static const char *kernel_name = "generated";
static const char *options = "", *portable_options = "";
static const char *environment[] = {NULL};
static const cl_uint dimensions = 1;
static const size_t global_size[] = {1, 1, 1}, local_size[] = {1, 1, 1};

static const unsigned char input0[128] = {
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x80,
};
static const unsigned char input1[4] = {0};
static const unsigned char input2[4] = {
    0x9f, 0x4f, 0xf6, 0xb6,
};

static struct argument arguments[] = {
    {.name = "in", .kind = BUFFER, .size = 128, .input = input0, .expected = input0},
    {.name = "out", .kind = BUFFER, .size = 4, .input = input1, .expected = input1},
    {.name = "n", .kind = VALUE, .size = 4, .input = input2},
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
