//! Small SPIR-V modules that stand for endless work, or contradict themselves.

use genlab_ir::{Declarations, Kernel};
use rspirv::spirv::{MAGIC_NUMBER, Op};

const VOID: u32 = 1;
const INT: u32 = 2;
const SIGNATURE: u32 = 3;
const KERNEL: u32 = 4;
/// The first id that a test may choose.
const FREE: u32 = 100;

const CROSS_WORKGROUP: u32 = 5;

fn inst(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

/// A module with one kernel, `k`, of one block.
fn module(globals: &[Vec<u32>], parameters: &[Vec<u32>], body: &[Vec<u32>]) -> Vec<u8> {
    let (physical_64, opencl, kernel_model) = (2, 2, 6);
    let words = [
        vec![MAGIC_NUMBER, 0x1_0000, 0, 1 << 20, 0],
        inst(Op::MemoryModel, &[physical_64, opencl]),
        inst(Op::EntryPoint, &[kernel_model, KERNEL, b'k'.into()]),
        inst(Op::TypeVoid, &[VOID]),
        inst(Op::TypeInt, &[INT, 32, 0]),
        inst(Op::TypeFunction, &[SIGNATURE, VOID]),
        globals.concat(),
        inst(Op::Function, &[VOID, KERNEL, 0, SIGNATURE]),
        parameters.concat(),
        inst(Op::Label, &[KERNEL + 1]),
        body.concat(),
        inst(Op::Return, &[]),
        inst(Op::FunctionEnd, &[]),
    ];
    words.concat().into_iter().flat_map(u32::to_le_bytes).collect()
}

fn refusal(globals: &[Vec<u32>], body: &[Vec<u32>]) -> String {
    Kernel::from_spirv(&module(globals, &[], body), None).unwrap_err().to_string()
}

#[test]
fn a_group_cannot_double_its_own_decorations() {
    let restrict = 19;
    let mut globals = vec![inst(Op::Decorate, &[FREE, restrict])];
    globals.extend(vec![inst(Op::GroupDecorate, &[FREE, FREE]); 64]);
    assert_eq!(refusal(&globals, &[]), "an id with more than 256 decorations is not supported");
}

#[test]
fn a_type_is_defined_once() {
    let again = inst(Op::TypeInt, &[INT, 64, 0]);
    assert_eq!(refusal(&[again], &[]), "malformed SPIR-V: %2 is defined twice");
}

#[test]
fn a_gigabyte_of_constant_zeros_is_refused() {
    let [len, array, pointer, zeros, table, copy] = std::array::from_fn(|n| FREE + n as u32);
    let uniform_constant = 0;
    let globals = [
        inst(Op::Constant, &[INT, len, 1 << 28]),
        inst(Op::TypeArray, &[array, INT, len]),
        inst(Op::TypePointer, &[pointer, uniform_constant, array]),
        inst(Op::ConstantNull, &[array, zeros]),
        inst(Op::Variable, &[pointer, table, uniform_constant, zeros]),
    ];
    assert_eq!(
        refusal(&globals, &[inst(Op::CopyObject, &[pointer, copy, table])]),
        "a module that unfolds to more than 67108864 words is not supported"
    );
}

#[test]
fn copies_of_a_large_value_are_counted() {
    let [len, array, zeros, copy] = std::array::from_fn(|n| FREE + n as u32);
    let globals = [
        inst(Op::Constant, &[INT, len, 4096]),
        inst(Op::TypeArray, &[array, INT, len]),
        inst(Op::ConstantNull, &[array, zeros]),
    ];
    let copies = |count| vec![inst(Op::CopyObject, &[array, copy, zeros]); count];
    assert!(Kernel::from_spirv(&module(&globals, &[], &copies(100)), None).is_ok());
    assert!(refusal(&globals, &copies(10_000)).starts_with("a module that unfolds"));
}

#[test]
fn a_built_in_on_the_wrong_type_is_an_error() {
    let [set, boolean, truth, result] = std::array::from_fn(|n| FREE + n as u32);
    let name = b"OpenCL.std\0\0".as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let globals = [
        inst(Op::ExtInstImport, &[set].into_iter().chain(name).collect::<Vec<_>>()),
        inst(Op::TypeBool, &[boolean]),
        inst(Op::ConstantTrue, &[boolean, truth]),
    ];
    let ldexp = rspirv::spirv::OpenclStd100Op::ldexp as u32;
    let call = inst(Op::ExtInst, &[boolean, result, set, ldexp, truth, truth]);
    assert!(refusal(&globals, &[call]).starts_with("the SPIR-V is ill-typed"));
}

#[test]
fn padding_is_not_sought_through_endless_empty_structs() {
    let [byte, padded, first_pointer, second_pointer, empty] =
        std::array::from_fn(|n| FREE + n as u32);
    let mut globals = vec![
        inst(Op::TypeInt, &[byte, 8, 0]),
        inst(Op::TypeStruct, &[padded, byte, INT]),
        inst(Op::TypePointer, &[first_pointer, CROSS_WORKGROUP, padded]),
        inst(Op::TypeStruct, &[empty]),
    ];
    globals.extend((empty..empty + 30).map(|id| inst(Op::TypeStruct, &[id + 1, id, id, id, id])));
    globals.push(inst(Op::TypePointer, &[second_pointer, CROSS_WORKGROUP, empty + 30]));
    let parameters =
        [first_pointer, second_pointer].map(|ty| inst(Op::FunctionParameter, &[ty, FREE + ty]));
    let first = vec![false, true, true, true, false, false, false, false];
    assert_eq!(
        Declarations::read(&module(&globals, &parameters, &[])).padding("k"),
        [first, vec![]]
    );
}
