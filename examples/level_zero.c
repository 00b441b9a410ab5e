// Runs reverse.cl through Level Zero, on shared, device and host memory.
#include <level_zero/ze_api.h>

#include "reverse.h"

int main(int argc, char **argv)
{
    uint32_t *spirv, one = 1, addend = ADDEND;
    size_t bytes, spirv_bytes = read_arguments(argc, argv, &spirv, &bytes);

    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_context_handle_t context;
    ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    CHECK(zeDriverGet(&one, &driver));
    CHECK(zeDeviceGet(driver, &one, &device));
    CHECK(zeDeviceGetProperties(device, &properties));
    CHECK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));

    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
    ze_module_desc_t source = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_IL_SPIRV,
                               .inputSize = spirv_bytes, .pInputModule = (uint8_t *)spirv};
    CHECK(zeModuleCreate(context, device, &source, &module, NULL));
    CHECK(zeKernelCreate(module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "reverse"}, &kernel));

    void *input, *output, *copy;
    ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    CHECK(zeMemAllocShared(context, &on_device, &on_host, BYTES, 4, device, &input));
    CHECK(zeMemAllocDevice(context, &on_device, bytes, 4, device, &output));
    CHECK(zeMemAllocHost(context, &on_host, bytes, 4, &copy));
    fill(input);

    CHECK(zeKernelSetGroupSize(kernel, GROUP, 1, 1));
    CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof input, &input));
    CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof output, &output));
    CHECK(zeKernelSetArgumentValue(kernel, 2, sizeof addend, &addend));

    ze_command_list_handle_t list;
    CHECK(zeCommandListCreate(context, device, &(ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC}, &list));
    CHECK(zeCommandListAppendMemoryFill(list, output, &one, sizeof one, bytes, NULL, 0, NULL));
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){GROUPS, 1, 1}, NULL, 0, NULL));
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(list, copy, output, bytes, NULL, 0, NULL));
    CHECK(zeCommandListClose(list));

    ze_command_queue_handle_t queue;
    CHECK(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC}, &queue));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    CHECK(zeCommandQueueSynchronize(queue, UINT64_MAX));
    return verify(properties.name, copy, bytes);
}
