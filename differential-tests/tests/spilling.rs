//! The spill policies all give right results, so only a count of their traffic tells them apart.

use gen_sim::{Argument, Executable, Launch, Memory, NdRange, Protection};
use genlab_compiler::{Options, SpillPolicy};
use genlab_ir::{
    Axis, Binary, Block, Builder, Compare, Edge, Kernel, Query, Scalar, Space, Terminator, Value,
};

/// Four values that a hot loop reads are made first, and needed last. Cold ones crowd them before it.
fn hot_loop_among_cold_values() -> Kernel {
    let mut kernel = Kernel::new("k");
    let out = kernel.add_parameter("out", Scalar::Pointer(Space::Global).into(), None);
    let [body, exit] = [(); 2].map(|()| kernel.add_block());
    let sum = kernel.add_phi(body, Scalar::I32.into());
    let mut b = Builder::new(&mut kernel, Block::ENTRY);
    let id = b.query(Query::LocalId, Axis::X);
    let values: Vec<Value> = (1..=24).map(|n| b.binary_with(Binary::Xor, id, n)).collect();
    let (hot, cold) = values.split_at(4);
    let start = cold.iter().fold(id, |sum, &value| b.binary(Binary::Add, sum, value));
    b.jump(Edge { target: body, arguments: vec![start] });

    b.block = body;
    let next = hot.iter().fold(sum, |sum, &value| b.binary(Binary::Add, sum, value));
    let has_more = b.compare_with(Compare::ULt, next, 5000);
    b.end(Terminator::branch(has_more, Edge { target: body, arguments: vec![next] }, exit));
    b.block = exit;
    b.atomic(genlab_ir::Atomic::Add, &[out, next]);
    kernel
}

fn scratch_messages(policy: SpillPolicy) -> u64 {
    let mut options = Options::default();
    (options.grfs, options.spill_policy) = (32, policy);
    // It would add the four values up before the loop.
    options.disabled.push("reduce-strength".to_owned());
    // These would keep the values from crowding, or from being spilled.
    options.disabled.extend(["schedule", "rematerialize", "combine"].map(str::to_owned));
    options.simd = Some(gen_isa::SimdWidth::Simd16);
    let compiled = genlab_compiler::compile(hot_loop_among_cold_values(), &options).unwrap();
    let mut memory = Memory::new();
    let out = Argument::Buffer(memory.allocate(4, Protection::ReadWrite).unwrap());
    let launch = Launch::new(NdRange::new([16], [16]), vec![out]);
    Executable::from_kernel(&compiled.kernel)
        .unwrap()
        .run(&mut memory, &launch)
        .unwrap()
        .scratch_messages
}

#[test]
fn policies_that_know_of_loops_keep_spills_out_of_a_hot_one() {
    let baseline = scratch_messages(SpillPolicy::FurthestEnd);
    for policy in [SpillPolicy::LoopDepth, SpillPolicy::Weighted] {
        let messages = scratch_messages(policy);
        assert!(
            messages > 0 && messages * 10 < baseline,
            "{policy:?}: {messages} against {baseline}"
        );
    }
}
