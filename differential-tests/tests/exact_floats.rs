//! Our compiler's quotients and roots are correctly rounded where that is hardest.

use differential_tests::{Case, Configuration, check};
use gen_isa::{Isa, SimdWidth};
use genlab_compiler::Pipeline;
use genlab_ir::Scalar;
use genlab_launch::{Buffer, Element, Format, HostArgument};

/// Around zero, the least normal, one, the roots of the range's ends, and infinity. The small odd
/// multiples of the least denormal give ties when they are halved.
fn edges(ty: Scalar) -> Vec<u64> {
    let (normal, top) = (1 << ty.fraction_bits(), (ty.sign_bit() >> ty.fraction_bits()) - 1);
    let (one, digits) = (top / 2, u64::from(ty.fraction_bits()));
    let exponents = [0, 1, 2, digits, one / 2, one - 1, one, one + 1, one + digits + 1];
    let exponents = exponents.into_iter().chain([one + one / 2, top - 2, top - 1]);
    let fractions = [0, 1, 3, 7, normal / 3, normal / 2, normal - 2, normal - 1];
    let finite = exponents.flat_map(|exponent| fractions.map(|it| exponent * normal + it));
    finite.chain([top * normal, top * normal + 1]).collect()
}

#[test]
fn each_edge_is_divided_by_each() {
    let isas = ["skl", "bmg"].map(|device| Isa::of_device(device).unwrap());
    for (ty, isa) in Scalar::FLOATS.into_iter().flat_map(|ty| isas.map(|isa| (ty, isa))) {
        let text = format!(
            "gir 1 kernel k(%data: ptr.global) {{ entry:
               %id: i32 = global_id.x  %wide: i64 = zext %id  %bytes: i64 = shl %wide, 4:i64
               %p: ptr.global = offset %data, %bytes  %q: ptr.global = offset %p, 8:i64
               %x: {ty} = load %p  %y: {ty} = load %q
               %quotient: {ty} = fdiv %x, %y  %root: {ty} = fsqrt %x
               store %p, %quotient  store %q, %root  return }}",
            ty = genlab_ir::Type::from(ty)
        );
        let edges = edges(ty);
        let signs = [[0, 0], [ty.sign_bit(), 0], [0, ty.sign_bit()]].into_iter().cycle();
        let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y]));
        let numbers = pairs.zip(signs).flat_map(|([x, y], [s, t])| [x ^ s, y ^ t]);
        let mut bytes: Vec<_> = numbers.flat_map(u64::to_le_bytes).collect();
        let items = (bytes.len() / 16).next_multiple_of(64);
        bytes.resize(16 * items, 0);
        let buffer = Buffer::new(bytes, Format { element: Element::Ulong, hex: true }, true);
        let arguments = vec![HostArgument::Buffer(buffer)];
        let mut case =
            Case::new(text.parse().unwrap(), [items as u32, 1, 1], [64, 1, 1], arguments);
        case.configuration = Configuration::new(isa);
        let verdict = check(&case, &Pipeline::standard(), &[SimdWidth::Simd16]).unwrap();
        assert_eq!(verdict.failure, None, "{ty:?} on {}", isa.device());
    }
}
