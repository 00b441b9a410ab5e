/* Runs one compute shader, and compares its buffers with what they should hold.
 *
 *     cc host.c -o host -lvulkan
 *     ./host           leaves the size of sub-groups to the driver
 *     ./host LANES     asks for one
 *
 * It uses the first device. The shader's push constant is the address of a block that holds its
 * arguments. The exit status is 0 if the results are right, 1 if they are wrong, and 2 if a call fails.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

struct argument {
    const char *name;
    enum { END, VALUE, BUFFER, LOCAL } kind;
    /* The slot is its place in the block. */
    size_t size, slot;
    /* Without a mask, every bit of the expected bytes counts. */
    const unsigned char *input, *expected, *mask;
    unsigned char *actual;
};

/* THE CASE */

#define CHECK(call) ((call) < 0 ? (fprintf(stderr, "%s fails\n", #call), exit(2)) : (void)0)
#define MAKE(Type, TYPE, ...) &(Vk##Type){VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__}

static VkPhysicalDevice gpu;
static VkDevice device;

static VkDeviceAddress upload(const void *content, size_t size, unsigned char **mapped)
{
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    uint32_t kind = 0;
    CHECK(vkCreateBuffer(device, MAKE(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT), NULL, &buffer));
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
    while (!(needs.memoryTypeBits >> kind & 1) || !(kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        kind++;
    CHECK(vkAllocateMemory(device, MAKE(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
        MAKE(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO, NULL, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT), needs.size, kind), NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)mapped));
    memcpy(*mapped, content, size);
    return vkGetBufferDeviceAddress(device, MAKE(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer));
}

static void open_device(void)
{
    VkInstance instance;
    VkPhysicalDeviceProperties properties;
    uint32_t one = 1;
    CHECK(vkCreateInstance(MAKE(InstanceCreateInfo, INSTANCE_CREATE_INFO,
        .pApplicationInfo = MAKE(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3)), NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &one, &gpu));
    CHECK((int)one - 1);
    vkGetPhysicalDeviceProperties(gpu, &properties);
    printf("On %s:\n", properties.deviceName);
    VkPhysicalDeviceFeatures2 *features = MAKE(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
        MAKE(PhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        MAKE(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        MAKE(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, NULL))));
    vkGetPhysicalDeviceFeatures2(gpu, features);
    features->features.robustBufferAccess = VK_FALSE;
    CHECK(vkCreateDevice(gpu, MAKE(DeviceCreateInfo, DEVICE_CREATE_INFO, features, 0, 1,
        MAKE(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1})), NULL, &device));
}

static void run(VkDeviceAddress address, uint32_t lanes)
{
    VkShaderStageFlags compute = VK_SHADER_STAGE_COMPUTE_BIT;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo width = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, lanes};
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, lanes ? &width : NULL, .stage = compute, .pName = "main"}};
    VkPipeline pipeline;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    uint32_t *words = memcpy(malloc(sizeof spirv), spirv, sizeof spirv);
    CHECK(vkCreateShaderModule(device, MAKE(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof spirv, words), NULL, &info.stage.module));
    CHECK(vkCreatePipelineLayout(device, MAKE(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
        .pushConstantRangeCount = 1, .pPushConstantRanges = &(VkPushConstantRange){compute, 0, sizeof address}), NULL, &info.layout));
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    CHECK(vkCreateCommandPool(device, MAKE(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, NULL), NULL, &pool));
    CHECK(vkAllocateCommandBuffers(device, MAKE(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool, 0, 1), &commands));
    CHECK(vkBeginCommandBuffer(commands, MAKE(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, NULL)));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdPushConstants(commands, info.layout, compute, 0, sizeof address, &address);
    vkCmdDispatch(commands, global_size[0] / local_size[0], global_size[1] / local_size[1], global_size[2] / local_size[2]);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
        MAKE(MemoryBarrier, MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT), 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkQueueSubmit(queue, 1, MAKE(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv)
{
    unsigned char *slots;
    size_t wrong = 0;
    open_device();
    VkDeviceAddress address = upload(block, sizeof block, &slots);
    for (struct argument *a = arguments; a->kind != END; a++) {
        if (a->kind == VALUE)
            memcpy(slots + a->slot, a->input, a->size);
        else if (a->kind == BUFFER && a->size)
            memcpy(slots + a->slot, &(VkDeviceAddress){upload(a->input, a->size, &a->actual)}, sizeof address);
    }
    run(address, argc > 1 ? atoi(argv[1]) : 0);
    for (struct argument *a = arguments; a->kind != END; a++)
        for (size_t i = 0; a->actual && i < a->size; i++)
            if ((a->actual[i] ^ a->expected[i]) & (a->mask ? a->mask[i] : 0xff) && wrong++ < 16)
                printf("byte %zu of %s is 0x%02x, not 0x%02x\n", i, a->name, a->actual[i], a->expected[i]);
    printf("%zu wrong bytes\n", wrong);
    return wrong != 0;
}
