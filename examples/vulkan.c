// Runs reverse.comp through Vulkan: a fill, an indirect dispatch and a copy.
#include <vulkan/vulkan.h>

#include "reverse.h"

// Under robust access, an overrun is dropped and is no fault.
#ifndef ROBUST
#define ROBUST VK_FALSE
#endif

static VkPhysicalDevice gpu;
static VkDevice device;

struct buffer {
    VkBuffer handle;
    void *bytes;
};

static struct buffer make_buffer(size_t size)
{
    struct buffer buffer;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer.handle));

    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
    uint32_t kind = 0;
    while (!(needs.memoryTypeBits >> kind & 1) || !(kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        kind++;

    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, kind}, NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes));
    return buffer;
}

static void wait_for_writes(VkCommandBuffer commands)
{
    VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                           VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

int main(int argc, char **argv)
{
    uint32_t *spirv, one = 1, addend = ADDEND;
    size_t bytes, spirv_bytes = read_arguments(argc, argv, &spirv, &bytes);

    VkInstance instance;
    VkPhysicalDeviceProperties properties;
    VkQueue queue;
    VkPhysicalDeviceFeatures features = {.robustBufferAccess = ROBUST};
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    CHECK(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &one, &gpu) < 0 || one == 0);
    vkGetPhysicalDeviceProperties(gpu, &properties);
    CHECK(vkCreateDevice(gpu, &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues, .pEnabledFeatures = &features}, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    struct buffer input = make_buffer(BYTES), output = make_buffer(bytes), copy = make_buffer(bytes);
    struct buffer groups = make_buffer(sizeof(VkDispatchIndirectCommand));
    fill(input.bytes);
    *(VkDispatchIndirectCommand *)groups.bytes = (VkDispatchIndirectCommand){GROUPS, 0, 0};

    VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkShaderStageFlags compute = VK_SHADER_STAGE_COMPUTE_BIT;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkDescriptorSetLayoutBinding bindings[] = {{0, storage, 1, compute}, {1, storage, 1, compute}};
    VkDescriptorBufferInfo bound[] = {{input.handle, 0, VK_WHOLE_SIZE}, {output.handle, 0, VK_WHOLE_SIZE}};
    CHECK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 2, bindings}, NULL, &set_layout));
    CHECK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &(VkDescriptorPoolSize){storage, 2}}, NULL, &pool));
    CHECK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1, &set_layout}, &set));
    vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, 0, 0, 2, storage, .pBufferInfo = bound}, 0, NULL);

    VkComputePipelineCreateInfo description = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = compute, .pName = "main"}};
    VkPushConstantRange constants = {compute, 0, sizeof addend};
    VkPipeline pipeline;
    CHECK(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, spirv_bytes, spirv}, NULL, &description.stage.module));
    CHECK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set_layout, 1, &constants}, NULL, &description.layout));
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &description, NULL, &pipeline));

    VkCommandBufferAllocateInfo recording = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}, NULL, &recording.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &recording, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    // The counts of groups in y and z.
    vkCmdFillBuffer(commands, groups.handle, 4, 8, 1);
    wait_for_writes(commands);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, description.layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(commands, description.layout, compute, 0, sizeof addend, &addend);
    vkCmdDispatchIndirect(commands, groups.handle, 0);
    wait_for_writes(commands);
    vkCmdCopyBuffer(commands, output.handle, copy.handle, 1, &(VkBufferCopy){0, 0, bytes});
    wait_for_writes(commands);
    CHECK(vkEndCommandBuffer(commands));

    CHECK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
    return verify(properties.deviceName, copy.bytes, bytes);
}
