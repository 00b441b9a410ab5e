# Needs libze-dev, libvulkan-dev, glslang-tools, clang-15 and llvm-spirv-15. Builds in the current folder:
#     make -f path/to/examples/Makefile
VPATH = $(dir $(MAKEFILE_LIST))

all: level_zero vulkan reverse.cl.spv reverse.comp.spv

level_zero: level_zero.c reverse.h
	$(CC) -o $@ $< -lze_loader

vulkan: vulkan.c reverse.h
	$(CC) -o $@ $< -lvulkan

%.cl.spv: %.cl
	clang-15 -c -target spir64 -emit-llvm -gline-tables-only -cl-kernel-arg-info -O0 -o $@.bc $<
	llvm-spirv-15 -o $@ $@.bc

%.comp.spv: %.comp
	glslangValidator -V -o $@ $<
