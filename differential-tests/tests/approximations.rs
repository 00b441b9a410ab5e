//! A kernel that computes and branches with a math function is checked after every pass.

use differential_tests::{Case, FailureKind, WIDTHS, check};
use genlab_compiler::{Pass, Pipeline};
use genlab_ir::{Binary, Inst, Kernel, Op, Scalar};
use genlab_launch::{Buffer, Element, Format, HostArgument};

/// The last bit of a sine decides what is stored, so two right compilers soon differ.
fn case() -> Case {
    let text = "gir 3 kernel k(%data: ptr.global) {
        entry:
          %id: i32 = global_id.x  %wide: i64 = zext %id  %bytes: i64 = shl %wide, 2:i64
          %p: ptr.global = offset %data, %bytes  %x: f32 = load %p
          %y: f32 = math.sin %x
          %bits: i32 = bitcast %y  %last: i32 = and %bits, 1:i32  %is_odd: bool = ne %last, 0:i32
          branch %is_odd, odd, done
        odd:
          %z: f32 = math.exp %y
          store %p, %z
          jump done
        done:
          return }";
    let bytes = (1..=256_u16).flat_map(|n| (f32::from(n).powi(3) / 7.0).to_le_bytes()).collect();
    let buffer = Buffer::new(bytes, Format { element: Element::Float, hex: false }, true);
    Case::new(text.parse().unwrap(), [256, 1, 1], [16, 1, 1], vec![HostArgument::Buffer(buffer)])
}

/// Moves each proposal by so many units in its last place.
fn nudge(kernel: &mut Kernel, units: u64) -> bool {
    for block in kernel.blocks.keys() {
        for mut inst in std::mem::take(&mut kernel.blocks[block].insts) {
            if let Some(proposal) = inst.proposal() {
                let units = kernel.constant(Scalar::I32, units);
                let [bits, moved, result] =
                    [Scalar::I32, Scalar::I32, Scalar::F32].map(|ty| kernel.add_value(ty.into()));
                kernel.blocks[block].insts.extend([
                    Inst::new(Op::Bitcast, &[proposal], Some(bits)),
                    Inst::new(Op::Binary(Binary::Add), &[bits, units], Some(moved)),
                    Inst::new(Op::Bitcast, &[moved], Some(result)),
                ]);
                inst.operands[1] = result;
            }
            kernel.blocks[block].insts.push(inst);
        }
    }
    true
}

fn failure(units: u64) -> Option<(&'static str, FailureKind)> {
    let mut pipeline = Pipeline::standard();
    pipeline
        .insert_before("expand", Pass::on_ir("nudge", move |kernel| nudge(kernel, units)))
        .unwrap();
    check(&case(), &pipeline, WIDTHS).unwrap().failure.map(|failure| (failure.pass, failure.kind))
}

#[test]
fn code_within_the_bound_passes_and_code_outside_it_is_blamed() {
    assert_eq!(check(&case(), &Pipeline::standard(), WIDTHS).unwrap().failure, None);
    assert_eq!(failure(1), None);
    assert_eq!(failure(5), Some(("nudge", FailureKind::WrongResult)));
}
