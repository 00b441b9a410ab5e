//! Large and deep kernels: the output stays in proportion, and no pass recurses.

use gen_isa::{Code, Isa, SimdWidth};
use genlab_compiler::Options;
use genlab_ir::{
    Axis, Binary, Block, Builder, Compare, Edge, Kernel, Query, Scalar, Space, Terminator, Value,
};

/// A kernel of `count` blocks that each update one value and branch to the two blocks that `targets`
/// names. Block `count` stores the value.
fn chain(count: usize, targets: impl Fn(usize) -> [usize; 2]) -> Kernel {
    let mut kernel = Kernel::new("chain");
    let out = kernel.add_parameter("out", Scalar::Pointer(Space::Global).into(), None);
    let blocks: Vec<Block> = (0..=count).map(|_| kernel.add_block()).collect();
    let phis: Vec<Value> =
        blocks.iter().map(|&block| kernel.add_phi(block, Scalar::I32.into())).collect();
    let edge =
        |target: usize, value| Edge { target: blocks[target.min(count)], arguments: vec![value] };

    let mut b = Builder::new(&mut kernel, Block::ENTRY);
    let id = b.query(Query::GlobalId, Axis::X);
    b.jump(edge(0, id));
    for index in 0..count {
        b.block = blocks[index];
        let value = b.binary_with(Binary::Add, phis[index], 7);
        let condition = b.compare_with(Compare::ULt, value, index as u64);
        let [taken, otherwise] = targets(index).map(|target| edge(target, value));
        b.end(Terminator::branch(condition, taken, otherwise));
    }
    b.block = blocks[count];
    b.store(out, phis[count]);
    kernel
}

#[test]
fn code_grows_linearly_on_a_small_stack() {
    type Shape = fn(usize, usize) -> [usize; 2];
    let shapes: [(&str, Shape); 5] = [
        ("early exits", |index, count| [count, index + 1]),
        ("overlapping skips", |index, _| [index + 2, index + 1]),
        ("nested ifs", |index, count| {
            [if index < count / 2 { count - index } else { index + 1 }, index + 1]
        }),
        ("nests of loops", |index, _| {
            let (start, within) = (index - index % 100, index % 100);
            [if within < 50 { index + 1 } else { start + 99 - within }, index + 1]
        }),
        ("irreducible pairs", |index, _| {
            [[index + 2, index + 1, index.max(1) - 1][index % 3], index + 1]
        }),
    ];
    for (name, shape) in shapes {
        let size = move |count| {
            let compiled = genlab_compiler::compile(
                chain(count, |index| shape(index, count)),
                &Options { simd: Some(SimdWidth::Simd16), ..Options::default() },
            );
            Code::decode(Isa::default(), &compiled.unwrap().kernel.code)
                .unwrap()
                .instructions()
                .len()
        };
        let thread = std::thread::Builder::new()
            .stack_size(256 << 10)
            .spawn(move || [size(300), size(1800)]);
        let [small, large] = thread.unwrap().join().unwrap();
        assert!(large <= 8 * small, "{name}: {small} instructions became {large}");
    }
}

#[test]
fn allocations_are_proved_at_the_limits_of_nesting() {
    let ifs = chain(4000, |index| [if index < 2000 { 4000 - index } else { index + 1 }, index + 1]);
    let loops = chain(250, |index| [if index < 125 { index + 1 } else { 249 - index }, index + 1]);
    let options = Options { grfs: 8, ..Default::default() };
    for kernel in [ifs, loops] {
        let pipeline = genlab_compiler::Pipeline::standard();
        pipeline.compile(kernel, &options, |_, program| _ = program.prove().unwrap()).unwrap();
    }
}

#[test]
fn nesting_past_the_limits_is_refused() {
    let refusal =
        |kernel| genlab_compiler::compile(kernel, &Default::default()).err().map(|e| e.to_string());
    let ifs = chain(4200, |index| [if index < 2100 { 4200 - index } else { index + 1 }, index + 1]);
    assert_eq!(refusal(ifs).unwrap(), "the kernel has more than 2048 ifs within each other");
    let loops = chain(300, |index| [if index < 150 { index + 1 } else { 299 - index }, index + 1]);
    let tangle = chain(400, |index| [index.checked_sub(1).unwrap_or(399), index + 1]);
    for kernel in [loops, tangle] {
        assert_eq!(
            refusal(kernel).unwrap(),
            "the kernel has more than 128 loops within each other"
        );
    }
}

#[test]
fn expansion_stops_once_the_kernel_is_too_large() {
    let mut kernel = Kernel::new("divisions");
    let out = kernel.add_parameter("out", Scalar::Pointer(Space::Global).into(), None);
    let mut b = Builder::new(&mut kernel, Block::ENTRY);
    let x = b.load(out, Scalar::I64.times(16));
    let quotient = (0..10_000).fold(x, |quotient, _| b.binary(Binary::SDiv, quotient, x));
    b.store(out, quotient);

    let (pipeline, mut last) = (genlab_compiler::Pipeline::standard(), 0);
    let error = pipeline.compile(kernel, &Default::default(), |next, _| last = next).unwrap_err();
    assert_eq!(error.to_string(), "the kernel has more than 524288 IR instructions");
    assert_eq!(pipeline.passes()[last].name(), "expand");
}

#[test]
fn a_buffer_past_the_binding_table_is_refused() {
    let compile = |position: u8| {
        let mut kernel = Kernel::new("many");
        for index in 0..=position {
            kernel.add_parameter(&format!("p{index}"), Scalar::Pointer(Space::Global).into(), None);
        }
        let start = kernel.constant(Scalar::Pointer(Space::Argument(position)), 0);
        let seven = kernel.constant(Scalar::I32, 7);
        Builder::new(&mut kernel, Block::ENTRY).store(start, seven);
        genlab_compiler::compile(kernel, &Default::default()).err().map(|error| error.to_string())
    };
    assert_eq!(compile(239), None);
    assert_eq!(compile(254).unwrap(), "the kernel has more than 240 entries in its binding table");
}
