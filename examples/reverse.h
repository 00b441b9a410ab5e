// What both host programs share: the job, and the check of its result.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP = 64, GROUPS = 5, COUNT = GROUP * GROUPS, BYTES = 4 * COUNT, ADDEND = 7 };

// Both APIs give 0 for success.
#define CHECK(call)                                             \
    do {                                                        \
        int status = (call);                                    \
        if (status != 0) {                                      \
            fprintf(stderr, "%s gave %#x\n", #call, status);    \
            exit(3);                                            \
        }                                                       \
    } while (0)

// The arguments are a SPIR-V file, and then the number of bytes by which the output buffer is too short.
static size_t read_arguments(int argc, char **argv, uint32_t **module, size_t *output_bytes)
{
    enum { MOST = 1 << 20 };
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    CHECK(file == NULL);
    *output_bytes = BYTES - (argc > 2 ? atoi(argv[2]) : 0);
    *module = malloc(MOST);
    return fread(*module, 1, MOST, file);
}

static void fill(uint32_t *input)
{
    for (uint32_t i = 0; i < COUNT; i++)
        input[i] = i * i;
}

static int verify(const char *device, const uint32_t *output, size_t bytes)
{
    int wrong = 0;
    for (uint32_t i = 0; i < bytes / 4; i++) {
        uint32_t mirror = i ^ (GROUP - 1);
        wrong += output[i] != mirror * mirror + ADDEND;
    }
    printf("%s: %d of %zu results are wrong\n", device, wrong, bytes / 4);
    return wrong ? 3 : 0;
}
