//! Before `legalize`, an operand may start anywhere in its register and have any stride. Few
//! generated programs reach an odd start, so this tries each against the device's rules.

use std::collections::BTreeMap;

use gen_isa::{Isa, Opcode, Type};
use genlab_compiler::machine::{Inst, Machine, Operand, Slice};
use genlab_compiler::{Error, Intermediate, Options, Pass, Pipeline};

const LANES: u8 = 16;

/// Each opcode, with the types of its result and of its sources.
const OPERATIONS: [(Opcode, Type, &[Type]); 17] = {
    use Opcode::{Add, Mad, Mov, Mul};
    use Type::{F, Hf, Ub, Ud, Uq, Uw};
    [
        (Mov, Ub, &[Ub]),
        (Mov, Ub, &[Uw]),
        (Mov, Uw, &[Ub]),
        (Mov, Uw, &[Uw]),
        (Mov, Uw, &[Ud]),
        (Mov, Ud, &[Uw]),
        (Mov, Uq, &[Uq]),
        (Mov, F, &[Hf]),
        (Mov, F, &[Ud]),
        (Add, Ub, &[Ub, Ub]),
        (Add, Uw, &[Ub, Ub]),
        (Add, Uw, &[Uw, Uw]),
        (Add, Hf, &[Hf, Hf]),
        (Add, F, &[F, F]),
        (Mul, Ud, &[Ud, Ud]),
        (Mad, Hf, &[Hf, Hf, Hf]),
        (Mad, F, &[F, F, F]),
    ]
};

/// Where an operand's elements lie, both in elements.
#[derive(Clone, Copy)]
struct Layout {
    start: u16,
    stride: u8,
}

impl Layout {
    fn all() -> impl Iterator<Item = Self> + Clone {
        let strides = |start| [1, 2, 4].map(|stride| Self { start, stride });
        [0, 1, 2, 4, 8, 15, 16, 31].into_iter().flat_map(strides)
    }

    fn operand(self, machine: &mut Machine, ty: Type) -> Operand {
        let room = machine.temporary(2 * LANES, ty, 4 * ty.bytes());
        Slice { offset: self.start * ty.bytes() as u16, stride: self.stride, ..room }.into()
    }
}

/// An empty kernel, just before `legalize`.
fn empty_kernel(pipeline: &Pipeline, options: &Options) -> Intermediate {
    let kernel = "gir 1\nkernel empty() {\nb0:\n  return\n}\n".parse().unwrap();
    let earlier = &pipeline.passes()[..pipeline.position("legalize").unwrap()];
    let start = Intermediate::new(kernel).unwrap();
    earlier.iter().fold(start, |program, pass| pass.run(program, options).unwrap().0)
}

#[test]
fn operands_at_any_start_and_stride_are_made_legal() {
    let pipeline = Pipeline::standard();
    let legalize = &pipeline.passes()[pipeline.position("legalize").unwrap()];
    // The first instruction to break each rule, for each device and operation.
    let mut failures = BTreeMap::new();
    for &isa in Isa::ALL {
        let options = Options { isa, ..Options::default() };
        let empty = empty_kernel(&pipeline, &options);
        let pairs = Layout::all().flat_map(|to| Layout::all().map(move |from| (to, from)));
        for (to, from) in pairs {
            for (row, (opcode, result, types)) in OPERATIONS.into_iter().enumerate() {
                let insert = Pass::on_virtual("insert", move |machine| {
                    let destination = to.operand(machine, result);
                    let sources: Vec<_> =
                        types.iter().map(|&ty| from.operand(machine, ty)).collect();
                    machine.code.insert(0, Inst::alu(opcode, LANES, destination, &sources));
                    true
                });
                let (program, _) = insert.run(empty.clone(), &options).unwrap();
                let (legal, _) = legalize.run(program, &options).unwrap();
                match legal.prove() {
                    Ok(_) => {}
                    Err(Error::IllegalCode { instruction, reason, .. }) => {
                        failures.entry((isa.device(), row, reason)).or_insert(instruction);
                    }
                    Err(error) => panic!("{error}"),
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
