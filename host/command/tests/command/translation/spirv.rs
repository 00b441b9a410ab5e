//! The parts of SPIR-V that are no instructions, in modules that OpenCL C does not give.

use std::process::Command;

use super::synchronization::messages;
use super::{assert_gives, launch};
use crate::common::{Folder, stderr, stdout};

/// A kernel `%k` of one buffer `%out`, with more annotations, globals and a body.
fn module(annotations: &str, globals: &str, body: &str) -> Folder {
    let text = format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Int64
        OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "k" {annotations}
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %float = OpTypeFloat 32
        %0 = OpConstant %int 0 %1 = OpConstant %int 1 %2 = OpConstant %int 2
        %half = OpConstant %float 0.5 %global = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %global {globals}
        %k = OpFunction %void None %signature %out = OpFunctionParameter %global
        %entry = OpLabel {body} OpReturn OpFunctionEnd"#
    );
    let folder = launch("k.spv", "", 1, "<size=4 int fill=0 dump>");
    folder.write("k.spvasm", text);
    let mut assemble = Command::new("spirv-as");
    assemble.arg(folder.path("k.spvasm")).arg("-o").arg(folder.path("k.spv"));
    stdout(&assemble.output().unwrap());
    folder
}

#[test]
#[ignore = "needs spirv-as"]
fn what_could_change_a_result_is_refused_by_name() {
    let sum = "%x = OpFAdd %float %half %half";
    let pair = "%pair = OpTypeStruct %int %int %zero = OpConstantNull %pair";
    let local = "%local = OpTypePointer Workgroup %int";
    let cases = [
        ("OpExecutionMode %k DenormFlushToZero 32", "", "", "DenormFlushToZero"),
        ("OpExecutionMode %k RoundingModeRTZ 32", "", "", "RoundingModeRTZ"),
        ("OpExecutionMode %k Initializer", "", "", "Initializer"),
        ("OpExecutionMode %k SubgroupSize 64", "", "", "64"),
        ("OpExecutionMode %k LocalSize 2 1 1", "", "", "requires"),
        ("OpExecutionModeId %k LocalSizeId %1 %2 %1", "", "", "requires"),
        ("OpDecorate %x FPRoundingMode RTP", "", sum, "FPRoundingMode"),
        ("OpDecorate %x SaturatedConversion", "", "%x = OpIAdd %int %1 %1", "SaturatedConversion"),
        (
            "OpDecorate %g XfbBuffer 1 %g = OpDecorationGroup OpGroupDecorate %g %x",
            "",
            sum,
            "XfbBuffer",
        ),
        ("OpMemberDecorate %pair 1 Offset 8", pair, "%x = OpCopyObject %pair %zero", "Offset"),
        ("OpDecorate %global ArrayStride 8", "", "", "ArrayStride"),
        ("OpDecorate %1 BuiltIn WorkgroupSize", "", "OpStore %out %1", "BuiltIn"),
        ("", "", "OpStore %out %1 MakePointerAvailable %1", "MAKE_POINTER_AVAILABLE"),
        (
            "",
            &format!("{local} %v = OpVariable %local Workgroup %1"),
            "OpStore %v %1",
            "initial value",
        ),
        (
            r#"OpDecorate %v LinkageAttributes "v" Import"#,
            &format!("{local} %v = OpVariable %local Workgroup"),
            "OpStore %v %1",
            "external variable",
        ),
        ("", "", "OpControlBarrier %1 %1 %0", "Device scope"),
    ];
    for (annotations, globals, body, name) in cases {
        let said = stderr(&module(annotations, globals, body).genlab(&["run", "k.sim"]), 2);
        assert!(said.contains(name), "{name}: {said}");
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn harmless_annotations_are_taken() {
    let annotations = "OpExecutionMode %k ContractionOff OpExecutionMode %k LocalSizeHint 8 1 1
        OpExecutionMode %k DenormPreserve 32 OpExecutionMode %k SubgroupSize 8
        OpDecorate %out Volatile OpDecorate %out FuncParamAttr NoAlias OpDecorate %x NoSignedWrap
        OpDecorate %unused XfbBuffer 1";
    let body = "%x = OpIAdd %int %1 %2 OpStore %out %x Volatile|Aligned|Nontemporal 4";
    let folder = module(annotations, "%unused = OpConstant %int 9", body);
    assert_gives(&folder, &[3]);
    assert!(stderr(&folder.genlab(&["run", "k.sim", "--simd=16"]), 2).contains("is SIMD8"));
}

#[test]
#[ignore = "needs spirv-as"]
fn specialisation_constants_have_their_defaults_in_sizes_and_tables() {
    let globals = "%n = OpSpecConstant %int 21 %yes = OpSpecConstantTrue %bool
        %twice = OpSpecConstantOp %int IMul %n %2 %len = OpSpecConstantOp %int IAdd %1 %2
        %negated = OpSpecConstantOp %int SNegate %n
        %chosen = OpSpecConstantOp %int Select %yes %negated %0
        %array = OpTypeArray %int %len %values = OpSpecConstantComposite %array %n %twice %chosen
        %to_array = OpTypePointer UniformConstant %array %to_int = OpTypePointer UniformConstant %int
        %table = OpVariable %to_array UniformConstant %values";
    for (index, expected) in [21, 42, -21].into_iter().enumerate() {
        let body = format!(
            "%p = OpAccessChain %to_int %table %{index} %x = OpLoad %int %p OpStore %out %x"
        );
        assert_gives(&module("OpDecorate %n SpecId 0", globals, &body), &[expected]);
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn an_ordered_atomic_is_fenced() {
    for (semantics, expected) in [(0, "a"), (2, "aG"), (4, "Ga"), (8, "GaG"), (0x210, "GaG")] {
        let globals = format!("%order = OpConstant %int {semantics}");
        let folder = module("", &globals, "%x = OpAtomicIAdd %int %out %1 %order %1");
        assert_eq!(messages(&folder, "k.spv"), expected);
    }
}
