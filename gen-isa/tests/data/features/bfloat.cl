// Devices: dg2 bmg
kernel void convert(global ushort *narrow, global float *wide, global ushort4 *narrow4, ushort scale) {
    size_t i = get_global_id(0);
    float product = intel_convert_as_bfloat16_float(narrow[i]) * intel_convert_as_bfloat16_float(scale);
    narrow[i] = intel_convert_bfloat16_as_ushort(wide[i] + product);
    narrow4[i] = intel_convert_bfloat164_as_ushort4(intel_convert_as_bfloat164_float4(narrow4[i]) * product);
}
